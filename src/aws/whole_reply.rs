//! Refusing an XML reply that has been cut short. The SDK would read it as a shorter list.

use aws_smithy_runtime_api::{
    box_error::BoxError,
    client::{
        interceptors::{Intercept, context::AfterDeserializationInterceptorContextRef},
        runtime_components::RuntimeComponents,
    },
};
use aws_smithy_types::config_bag::ConfigBag;

#[derive(Debug)]
pub struct WholeReply;

impl Intercept for WholeReply {
    fn name(&self) -> &'static str {
        "WholeReply"
    }

    fn read_after_deserialization(
        &self,
        context: &AfterDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let response = context.response();
        match response.body().bytes() {
            Some(body) if response.status().is_success() && is_cut_short(body) => {
                Err("the reply ends before its root element does".into())
            }
            _ => Ok(()),
        }
    }
}

fn is_cut_short(body: &[u8]) -> bool {
    let text = String::from_utf8_lossy(body);
    let mut text = text.trim();
    if text.starts_with("<?") {
        let Some((_, rest)) = text.split_once("?>") else { return true };
        text = rest.trim_start();
    } else if !text.starts_with('<') {
        return false;
    }
    let Some((tag, content)) = text.strip_prefix('<').and_then(|rest| rest.split_once('>')) else {
        return true;
    };
    let root = tag.split_whitespace().next().unwrap_or_default();
    let is_empty_element = tag.ends_with('/') && content.is_empty();
    !is_empty_element && !content.ends_with(&format!("</{root}>"))
}

#[cfg(test)]
mod tests {
    use super::is_cut_short;

    #[test]
    fn every_proper_start_of_a_reply_is_cut_short() {
        let reply = "<?xml version=\"1.0\"?>\n<Reply xmlns=\"x\"><set><item/></set></Reply>";
        for length in 1..reply.len() {
            assert!(is_cut_short(&reply.as_bytes()[..length]), "{}", &reply[..length]);
        }
        for whole in [reply, "<Versioning xmlns=\"x\"/>\n", "", "{\"Statement\": []}"] {
            assert!(!is_cut_short(whole.as_bytes()), "{whole}");
        }
    }
}
