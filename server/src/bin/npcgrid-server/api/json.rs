//! Reads bodies: strict about names and types, and lenient about how Lua writes them.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use encoding_rs::UTF_8;
use npcgrid::Point;
use npcgrid_runtime::http::Refusal;
use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, Error, IgnoredAny, MapAccess, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

/// From here on, several whole numbers round to one `f64`.
const FIRST_INEXACT: f64 = (1_u64 << 53) as f64;

/// A body that says that it is JSON. It is parsed later, so that a large one can go to another
/// thread first.
pub struct Json(pub Bytes);

impl<S: Sync + Send> FromRequest<S> for Json {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        if !has_type(request.headers(), "application/json") {
            let cause = "the Content-Type must be application/json";
            return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, cause));
        }
        Bytes::from_request(request, state).await.map(Self).map_err(Refusal::bad)
    }
}

impl Json {
    /// The object in the body. An error gives the path, the line and the column of the fault.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        let (text, encoding, is_malformed) = UTF_8.decode(&self.0);
        if is_malformed {
            return Err(Refusal::bad(format!("the JSON is not {}", encoding.name())));
        }
        let error = match serde_json::from_str(&text) {
            Ok(Object(value)) => return Ok(value),
            Err(error) if !error.is_data() => format!("bad JSON: {error}"),
            Err(error) => error.to_string(),
        };
        // Keeping track of the path is slow, so it is left until there is a fault to find.
        let again = serde_path_to_error::deserialize::<_, Object<T>>(
            &mut serde_json::Deserializer::from_str(&text),
        );
        let path = again.err().map(|error| error.path().to_string()).unwrap_or_default();
        Err(Refusal::bad(match path.trim_end_matches(['.', '?']) {
            "" => error,
            path => format!("{path}: {error}"),
        }))
    }
}

/// Whether the body has this media type, with any parameters.
pub fn has_type(headers: &HeaderMap, wanted: &str) -> bool {
    let stated = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    stated.is_some_and(|stated| stated.trim().eq_ignore_ascii_case(wanted))
}

/// A struct that must be written as an object. Serde alone would take an array of its fields too.
#[derive(JsonSchema)]
#[schemars(inline, description = "")]
pub struct Object<T>(pub T);

/// A whole number, which may be written as `7.0`.
#[derive(Clone, Copy, JsonSchema)]
#[schemars(inline)]
pub struct Whole<T>(pub T);

/// An array of exactly two.
struct Pair<T>([T; 2]);

/// An array of two numbers or three.
struct Coordinates(Point);

/// An array, which when it is empty may be left out, or written as `null` or `{}`.
#[derive(JsonSchema)]
#[schemars(inline, extend("type" = ["array", "object", "null"], "maxProperties" = 0))]
pub struct List<T>(pub Vec<T>);

/// Reads a field as a [`Whole`].
pub fn whole<'de, D: Deserializer<'de>, T: TryFrom<u64> + TryFrom<i64>>(
    input: D,
) -> Result<T, D::Error> {
    Whole::deserialize(input).map(|Whole(number)| number)
}

/// Reads `[x, y]`, with a clearer error than serde's if there are more.
pub fn pair<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<[T; 2], D::Error> {
    input.deserialize_seq(Reader::<Pair<T>>(PhantomData)).map(|Pair(both)| both)
}

/// Reads `[x, y]` or `[x, y, z]`.
pub fn point<'de, D: Deserializer<'de>>(input: D) -> Result<Point, D::Error> {
    input.deserialize_seq(Reader::<Coordinates>(PhantomData)).map(|Coordinates(point)| point)
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> List<Object<T>> {
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|Object(item)| item)
    }
}

/// The visitor that makes a `T`.
struct Reader<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Reader::<Self>(PhantomData))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Reader<Object<T>> {
    type Value = Object<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(fields)).map(Object)
    }
}

impl<'de, T: TryFrom<u64> + TryFrom<i64>> Deserialize<'de> for Whole<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_u64(Reader::<Self>(PhantomData))
    }
}

impl<T: TryFrom<u64> + TryFrom<i64>> Visitor<'_> for Reader<Whole<T>> {
    type Value = Whole<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a whole number of type {}", type_name::<T>())
    }

    fn visit_u64<E: Error>(self, n: u64) -> Result<Self::Value, E> {
        T::try_from(n).map(Whole).map_err(|_| E::invalid_value(Unexpected::Unsigned(n), &self))
    }

    fn visit_i64<E: Error>(self, n: i64) -> Result<Self::Value, E> {
        T::try_from(n).map(Whole).map_err(|_| E::invalid_value(Unexpected::Signed(n), &self))
    }

    fn visit_f64<E: Error>(self, n: f64) -> Result<Self::Value, E> {
        if n.abs() >= FIRST_INEXACT {
            Err(E::custom("from 2^53 on, a number must be in plain digits, and under 2^64"))
        } else if n as i64 as f64 != n {
            Err(E::invalid_value(Unexpected::Float(n), &self))
        } else {
            self.visit_i64(n as i64)
        }
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Reader<Pair<T>> {
    type Value = Pair<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("two numbers, as [x, y]")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let x = items.next_element()?.ok_or_else(|| Error::invalid_length(0, &self))?;
        let y = items.next_element()?.ok_or_else(|| Error::invalid_length(1, &self))?;
        match items.next_element::<IgnoredAny>()? {
            None => Ok(Pair([x, y])),
            Some(_) => Err(Error::custom("too many items, expected two numbers, as [x, y]")),
        }
    }
}

impl<'de> Visitor<'de> for Reader<Coordinates> {
    type Value = Coordinates;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("two numbers or three")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let x: f64 = items.next_element()?.ok_or_else(|| Error::invalid_length(0, &self))?;
        let y = items.next_element()?.ok_or_else(|| Error::invalid_length(1, &self))?;
        let Some(z) = items.next_element()? else { return Ok(Coordinates([x, y].into())) };
        match items.next_element::<IgnoredAny>()? {
            None => Ok(Coordinates([x, y, z].into())),
            Some(_) => Err(Error::custom("too many items, expected two numbers or three")),
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Reader::<Self>(PhantomData))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Reader<List<T>> {
    type Value = List<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element()? {
            list.push(item);
        }
        Ok(List(list))
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(List::default())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        match fields.next_key::<IgnoredAny>()? {
            None => Ok(List::default()),
            Some(_) => Err(Error::invalid_type(Unexpected::Other("object"), &self)),
        }
    }
}
