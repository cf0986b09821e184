//! The status, for Prometheus.

use std::sync::atomic::AtomicU64;

use errand_api::Status;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;

pub fn encode(Status { pools, counters, spent_today_usd, .. }: &Status) -> String {
    let mut registry = Registry::with_prefix("errand");
    let mut count = |name, help, counts: Vec<(Labels, u64)>| {
        let family = Family::<Labels, Counter>::default();
        counts.iter().for_each(|(labels, count)| _ = family.get_or_create(labels).inc_by(*count));
        registry.register(name, help, family);
    };
    let by_tier = counters.tier_changes.iter().map(|(tier, count)| (vec![("tier", tier.to_string())], *count));
    let by_guard = counters.guard_hits.iter().map(|(guard, count)| (vec![("guard", guard.to_string())], *count));
    count("tier_changes", "Tasks that came down to a tier", by_tier.collect());
    count("guard_hits", "Calls that a guard stopped or changed", by_guard.collect());
    for (name, help, count) in [
        ("refusals", "Requests that found the queue full", counters.refusals),
        ("duplicates", "Requests that repeated one of the last 5 seconds", counters.duplicates),
        ("already_running", "Requests that their thread was already answering", counters.already_running),
    ] {
        registry.register(name, help, ConstCounter::new(count));
    }
    for (name, help, sizes) in [
        ("pool_active", "Tasks that run", [pools.normal.active, pools.heavy.active]),
        ("pool_waiting", "Tasks that wait", [pools.normal.waiting, pools.heavy.waiting]),
        ("pool_capacity", "Slots", [pools.normal.capacity, pools.heavy.capacity]),
    ] {
        let family = Family::<Labels, Gauge<u64, AtomicU64>>::default();
        for (pool, size) in ["normal", "heavy"].into_iter().zip(sizes) {
            family.get_or_create(&vec![("pool", pool.into())]).set(size as u64);
        }
        registry.register(name, help, family);
    }
    registry.register("spent_today_usd", "Today's spending on models", ConstGauge::new(spent_today_usd.dollars()));
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).expect("writing to a String cannot fail");
    text
}
