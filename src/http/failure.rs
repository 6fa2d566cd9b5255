//! The one place where a refusal becomes an HTTP answer.

use actix_web::{
    HttpResponse, ResponseError,
    http::{StatusCode, header::RETRY_AFTER},
};

use crate::protocol::{Code, Refusal};

impl ResponseError for Refusal {
    fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.code.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status_code());
        let wait_secs = self.retry_after.map(|wait| wait.as_millis().div_ceil(1000) as u64);
        if let Some(secs) = wait_secs.or((self.code == Code::Unavailable).then_some(1)) {
            response.insert_header((RETRY_AFTER, secs.max(1)));
        }
        // The rest of the body is not read, so the connection is of no further use.
        if matches!(self.code, Code::Timeout | Code::TooLarge) {
            response.force_close();
        }
        response.json(self)
    }
}

pub async fn no_such_route() -> Result<HttpResponse, Refusal> {
    Err(Refusal::new(Code::NotFound, "There is no such route."))
}
