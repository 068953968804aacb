//! Realm.
