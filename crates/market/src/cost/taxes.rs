//! The dated table of taxes and import rules. docs/costs.md gives its format and its sources.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use errand_net::Result;
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::Deserialize;

use crate::error::{invalid, storage};
use crate::{Country, Currency, Place};

const BUILT_IN: &str = include_str!("taxes.json");

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Taxes {
    pub date: Date,
    zones: BTreeMap<String, Zone>,
}

/// Countries with no customs between them.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Zone {
    countries: Vec<Country>,
    /// Of its limits and fixed charges.
    pub currency: Currency,
    pub prices_include_tax: bool,
    #[serde(default)]
    pub shipping_is_untaxed: bool,
    /// By country, or by state or province.
    tax_percent: BTreeMap<String, Decimal>,
    /// The first that fits an import holds.
    imports: Vec<Band>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub(super) struct Band {
    /// The goods' value.
    up_to: Option<Decimal>,
    from: Option<Vec<Country>>,
    until: Option<Date>,
    /// With neither, the duty is unknown.
    pub duty_percent: Option<Decimal>,
    pub duty_fixed: Option<Decimal>,
    pub fee: Decimal,
    /// How much of the usual tax is due. Absent: all of it.
    pub tax_share: Option<Decimal>,
}

impl Default for Taxes {
    fn default() -> Self {
        serde_json::from_str(BUILT_IN).expect("the built-in table is tested")
    }
}

impl Taxes {
    /// The user's zones take the place of the built-in ones of the same name.
    pub(crate) fn read(data_dir: &Path) -> Result<Option<Self>> {
        let path = Self::path(data_dir);
        let text = match errand_net::read_text_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            text => text.map_err(storage(&path))?,
        };
        let at_fault = |cause: String| {
            invalid(format!("{}: {cause}. Mend it, or delete it to use the built-in table.", path.display()))
        };
        let mut own: Self =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| at_fault(error.to_string()))?;
        own.zones
            .iter()
            .try_for_each(|(name, zone)| zone.check().map_err(|cause| at_fault(format!("in {name}, {cause}"))))?;
        for (name, mut zone) in Self::default().zones {
            zone.countries.retain(|country| own.zone_of(*country).is_none());
            own.zones.entry(name).or_insert(zone);
        }
        Ok(Some(own))
    }

    /// The path of the user's own table, which starts as a copy of the built-in one.
    pub fn for_editing(data_dir: &Path) -> Result<PathBuf> {
        let path = Self::path(data_dir);
        if !path.exists() {
            std::fs::write(&path, BUILT_IN).map_err(storage(&path))?;
        }
        Ok(path)
    }

    fn path(data_dir: &Path) -> PathBuf {
        data_dir.join("taxes.json")
    }

    pub(super) fn zone_of(&self, country: Country) -> Option<&Zone> {
        self.zones.values().find(|zone| zone.countries.contains(&country))
    }

    pub(super) fn is_one_zone(&self, a: Country, b: Country) -> bool {
        a == b || self.zone_of(a).is_some_and(|zone| zone.countries.contains(&b))
    }
}

impl Zone {
    /// The rate, and whether it is all of it. A country's own is only a floor where its regions have theirs.
    pub fn tax_at(&self, place: &Place) -> (Decimal, bool) {
        let has_regions = || self.tax_percent.keys().any(|key| key.starts_with(&format!("{}-", place.country)));
        let regional = place.region.as_ref().and_then(|_| self.tax_percent.get(&place.to_string()));
        let (percent, is_whole) = match (regional, self.tax_percent.get(&place.country.to_string())) {
            (Some(percent), _) => (*percent, true),
            (_, Some(percent)) => (*percent, !has_regions()),
            _ => (Decimal::ZERO, false),
        };
        (percent / Decimal::ONE_HUNDRED, is_whole)
    }

    pub fn band_for(&self, value: Option<Decimal>, from: Option<Country>, today: Date) -> Band {
        let fits = |band: &&Band| {
            band.up_to.is_none_or(|limit| value.is_some_and(|value| value <= limit))
                && band.from.as_ref().is_none_or(|origins| from.is_some_and(|from| origins.contains(&from)))
                && band.until.is_none_or(|until| today < until)
        };
        self.imports.iter().find(fits).cloned().unwrap_or_default()
    }

    fn check(&self) -> Result<(), String> {
        for key in self.tax_percent.keys() {
            if key.parse::<Place>()?.to_string() != *key {
                return Err(format!("{key:?} must be written like GB or US-NY"));
            }
        }
        let within = |value: Decimal, most: u32| (Decimal::ZERO..=most.into()).contains(&value);
        let is_sound = |band: &Band| {
            band.duty_percent.is_none_or(|it| within(it, 1000))
                && band.tax_share.is_none_or(|it| within(it, 1))
                && band.duty_fixed.into_iter().chain([band.fee]).all(|it| within(it, 1_000_000))
        };
        let is_sound = self.tax_percent.values().all(|it| within(*it, 100)) && self.imports.iter().all(is_sound);
        is_sound.then_some(()).ok_or_else(|| "a rate, a share or a charge is out of range".into())
    }
}
