//! As much of JSON Schema as the OpenAPI file uses. It is stricter than the standard in one way:
//! a field that the present file does not list is always a fault.

use std::collections::BTreeSet;

use serde_json::Value;

/// Whose file it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Age {
    /// This build's, which must say all that the server does.
    Present,
    /// A release's, since which routes, fields and words may have been added.
    Earlier,
}

pub struct Checker<'a> {
    pub file: &'a Value,
    pub age: Age,
    /// Each object that has been checked, as a JSON pointer, with its schema.
    pub objects: Vec<(String, &'a Value)>,
    /// The addresses of the schemas of the fields that have been seen.
    seen: BTreeSet<*const Value>,
}

impl<'a> Checker<'a> {
    pub fn new(file: &'a Value, age: Age) -> Self {
        Self { file, age, objects: Vec::new(), seen: BTreeSet::new() }
    }

    pub fn resolve(&self, node: &'a Value) -> &'a Value {
        node["$ref"].as_str().map_or(node, |link| self.file.pointer(&link[1..]).unwrap())
    }

    pub fn check(&mut self, schema: &'a Value, value: &Value, at: &str) -> Result<(), String> {
        let schema = self.resolve(schema);
        if let Some(choices) = schema["anyOf"].as_array() {
            let verdicts = choices.iter().map(|choice| self.check(choice, value, at));
            return verdicts.reduce(|first, next| next.or(first)).unwrap();
        }
        let types = schema["type"].as_array().cloned().unwrap_or(vec![schema["type"].clone()]);
        let is_in_range = |number: Option<f64>, least: &str, most: &str| {
            let (least, most) = (schema[least].as_f64(), schema[most].as_f64());
            number.is_none_or(|it| (least.unwrap_or(it)..=most.unwrap_or(it)).contains(&it))
        };
        let may_be_new = self.age == Age::Earlier;
        let fits = types.iter().any(|name| is_of(name.as_str().unwrap(), value))
            && schema["enum"].as_array().is_none_or(|names| may_be_new || names.contains(value))
            && is_in_range(value.as_f64(), "minimum", "maximum")
            && is_in_range(value.as_array().map(|it| it.len() as f64), "minItems", "maxItems");
        if !fits {
            return Err(format!("{at}: {value} does not fit {schema}"));
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            self.check(&schema["items"], item, &format!("{at}/{index}"))?;
        }
        if let (Some(fields), Some(listed)) = (value.as_object(), schema["properties"].as_object())
        {
            self.objects.push((at.to_owned(), schema));
            if let Some(name) = required(schema).find(|name| !fields.contains_key(*name)) {
                return Err(format!("{at}: `{name}` is missing"));
            }
            for (name, field) in fields {
                if may_be_new && !listed.contains_key(name) {
                    continue;
                }
                let schema = listed.get(name).ok_or(format!("{at}: `{name}` is not listed"))?;
                self.seen.insert(schema);
                self.check(schema, field, &format!("{at}/{name}"))?;
            }
        }
        Ok(())
    }

    /// A field of any schema within `node` that no checked value has had.
    pub fn unseen(&self, node: &'a Value) -> Option<&'a String> {
        let mut fields = node["properties"].as_object().into_iter().flatten();
        let own = fields.find(|&(_, schema)| !self.seen.contains(&(schema as *const Value)));
        let members = node.as_object().into_iter().flat_map(|object| object.values());
        let mut children = members.chain(node.as_array().into_iter().flatten());
        own.map(|(name, _)| name).or_else(|| children.find_map(|child| self.unseen(child)))
    }
}

pub fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().map(|name| name.as_str().unwrap())
}

fn is_of(name: &str, value: &Value) -> bool {
    match name {
        "null" => value.is_null(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => panic!("{name} is no type"),
    }
}
