//! CustomResourceDefinitions, built from the Rust types.

use kube::core::schema::{OptionalEnum, OptionalIntOrString, StructuralSchemaRewriter};
use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Value, json};

use super::{CommonSpec, GROUP, Status, VERSION};

/// The CRD of a kind whose own spec fields are `Spec`.
pub fn definition<Spec: JsonSchema>(kind: &str, plural: &str, description: &str) -> Value {
    let mut spec = schema::<Spec>();
    if let Some(common) = schema::<CommonSpec>()["properties"].as_object() {
        for (name, field) in common {
            spec["properties"][name] = field.clone();
        }
    }
    spec["description"] = json!("What the resource should be. A field left out is not managed.");

    let mut status = schema::<Status>();
    // Without this, kstatus takes an object that no controller has seen for a healthy one.
    status["default"] = json!({"observedGeneration": -1});

    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{GROUP}")},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": kind,
                "plural": plural,
                "singular": kind.to_lowercase(),
                "categories": ["stayput"],
            },
            "versions": [{
                "name": VERSION,
                "served": true,
                "storage": true,
                "subresources": {"status": {}},
                "additionalPrinterColumns": printer_columns(),
                "schema": {"openAPIV3Schema": {
                    "type": "object",
                    "description": description,
                    "required": ["spec"],
                    "properties": {"spec": spec, "status": status},
                }},
            }],
        },
    })
}

fn printer_columns() -> Value {
    let of = |condition: &str, field: &str| format!(".status.conditions[?(@.type==\"{condition}\")].{field}");
    json!([
        {"name": "ID", "type": "string", "jsonPath": ".status.id"},
        {"name": "Ready", "type": "string", "jsonPath": of("Ready", "status")},
        {"name": "Reason", "type": "string", "jsonPath": of("Ready", "reason")},
        {"name": "Drifted", "type": "string", "jsonPath": of("Drifted", "status")},
        {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
        {"name": "Message", "type": "string", "jsonPath": of("Ready", "message"), "priority": 1},
    ])
}

fn schema<T: JsonSchema>() -> Value {
    SchemaSettings::openapi3()
        .with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        })
        .with_transform(StructuralSchemaRewriter)
        .with_transform(OptionalEnum)
        .with_transform(OptionalIntOrString)
        .with_transform(RecursiveTransform(tidy))
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

/// The API server then drops nulls and fills in nothing, so what is left out stays left out.
fn tidy(schema: &mut Schema) {
    for keyword in ["nullable", "default", "title"] {
        schema.remove(keyword);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
}
