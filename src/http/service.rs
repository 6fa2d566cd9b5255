//! How a handler gets a part of the node: it names the ones that it uses, as `Service<T>` arguments.

use std::{
    any::type_name,
    future::{Ready, ready},
    ops::Deref,
    rc::Rc,
};

use actix_web::{FromRequest, HttpRequest, dev::Payload};

use super::Readiness;
use crate::{
    protocol::Refusal,
    settings::{Limits, LiveLimits, Settings},
};

/// For what works without the store. Anything else is taken as a [`Service`].
pub fn provided<T: 'static>(request: &HttpRequest) -> &Rc<T> {
    request.app_data().unwrap_or_else(|| panic!("add {} to Services::provide", type_name::<T>()))
}

/// As the node started with them. For the limits, see [`limits`].
pub fn settings(request: &HttpRequest) -> &Settings {
    provided::<Settings>(request)
}

pub fn limits(request: &HttpRequest) -> Rc<Limits> {
    provided::<LiveLimits>(request).get()
}

/// Until the node has joined the cluster, a request that asks for one is refused as `unavailable`.
pub struct Service<T>(Rc<T>);

impl<T: 'static> Service<T> {
    pub fn of(request: &HttpRequest) -> Result<Self, Refusal> {
        let has_joined = provided::<Readiness>(request).has_joined();
        has_joined.then(|| Self(provided::<T>(request).clone())).ok_or_else(Refusal::unavailable)
    }
}

impl<T> Deref for Service<T> {
    type Target = Rc<T>;

    fn deref(&self) -> &Rc<T> {
        &self.0
    }
}

impl<T: 'static> FromRequest for Service<T> {
    type Error = Refusal;
    type Future = Ready<Result<Self, Refusal>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Self::of(request))
    }
}
