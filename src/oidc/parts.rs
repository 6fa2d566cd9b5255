//! Wires this folder's types together.

use std::rc::Rc;

use super::{Flow, Links, Providers, SignUps};
use crate::{accounts::AccountParts, cluster::ClusterParts};

pub struct OidcParts {
    pub providers: Rc<Providers>,
    pub flow: Rc<Flow>,
    pub links: Rc<Links>,
    pub sign_ups: Rc<SignUps>,
}

impl OidcParts {
    pub fn new(
        ClusterParts { store, clock, .. }: &ClusterParts,
        accounts: &AccountParts,
        providers: Providers,
    ) -> Self {
        let providers = Rc::new(providers);
        let links = Rc::new(Links::new(store.clone(), accounts.accounts.clone(), providers.clone()));
        let sign_ups = Rc::new(SignUps::new(store.clone(), clock.clone(), accounts, links.clone()));
        let flow =
            Rc::new(Flow::new(store.clone(), clock.clone(), accounts, links.clone(), sign_ups.clone()));
        Self { providers, flow, links, sign_ups }
    }
}
