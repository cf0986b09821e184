use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};
use ts_rs::TS;

use crate::Currency;

/// An ISO 3166-1 country.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr, TS)]
#[ts(type = "string")]
pub struct Country(iso_currency::Country);

impl Country {
    pub const HONG_KONG: Self = Self(iso_currency::Country::HK);

    pub fn currency(self) -> Option<Currency> {
        // Where several are legal, the country's own starts with its code.
        let legal = iso_currency::Currency::from_country(self.0).into_iter();
        let legal = legal.filter(|currency| !currency.is_fund() && currency.is_superseded().is_none());
        legal.min_by_key(|currency| !currency.code().starts_with(&self.to_string()))?.code().parse().ok()
    }

    /// The one whose domain a site is under. Some countries' are sold to all comers.
    pub(crate) fn of_site(url: &url::Url) -> Option<Self> {
        const OPEN: [&str; 14] = ["ai", "cc", "co", "fm", "gg", "io", "la", "ly", "me", "nu", "sh", "to", "tv", "ws"];
        url.domain()?.rsplit('.').next().filter(|ending| !OPEN.contains(ending))?.parse().ok()
    }

    /// The one whose money it is. The euro has none.
    pub(crate) fn issuing(currency: Currency) -> Option<Self> {
        currency.code()[..2].parse().ok()
    }
}

impl FromStr for Country {
    type Err = String;

    fn from_str(code: &str) -> Result<Self, String> {
        let code = code.trim().to_ascii_uppercase();
        let country = if code == "UK" { "GB" } else { &code }.parse();
        country
            .ok()
            .filter(|_| code.len() == 2)
            .map(Self)
            .ok_or_else(|| format!("{code:?} is not a country code such as US, GB or HK"))
    }
}

impl fmt::Display for Country {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A country, and perhaps a state or province of it: `GB`, `US-NY`.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr, TS)]
#[ts(type = "string")]
pub struct Place {
    pub country: Country,
    pub region: Option<String>,
}

impl From<Country> for Place {
    fn from(country: Country) -> Self {
        Self { country, region: None }
    }
}

impl FromStr for Place {
    type Err = String;

    fn from_str(code: &str) -> Result<Self, String> {
        let (country, region) = code.trim().split_once('-').map_or((code, None), |(country, it)| (country, Some(it)));
        if region.is_some_and(|it| !(1..=3).contains(&it.len()) || !it.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        {
            return Err(format!("{code:?} is not a country and region such as US-NY"));
        }
        Ok(Self { country: country.parse()?, region: region.map(str::to_ascii_uppercase) })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.country.fmt(f)?;
        self.region.iter().try_for_each(|region| write!(f, "-{region}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_knows_its_money() {
        let read = |code: &str| code.parse::<Place>().map(|it| format!("{it} {}", it.country.currency().unwrap()));
        let places = ["uk", "us-ny", "DE", "CH", "HK", "CN", "MX", "PL"].map(|code| read(code).unwrap());
        assert_eq!(places, ["GB GBP", "US-NY USD", "DE EUR", "CH CHF", "HK HKD", "CN CNY", "MX MXN", "PL PLN"]);
        assert!(["EU", "Germany", "US-", "US-New York"].iter().all(|code| read(code).is_err()));
    }
}
