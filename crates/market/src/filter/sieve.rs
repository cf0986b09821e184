use super::words::WordFilter;
use super::{Breach, Budget, Condition, Filter, LeftOut};
use crate::listing::{Listing, Origin};
use crate::{Cost, Language, Offer, Pricing, Rank, Stock};

/// Applies a filter to listings, whatever their source made of it.
pub(crate) struct Sieve<'a> {
    pub pricing: &'a Pricing,
    pub left_out: LeftOut,
    filter: &'a Filter,
    words: WordFilter,
    language: Language,
}

impl<'a> Sieve<'a> {
    pub fn new(filter: &'a Filter, pricing: &'a Pricing, language: Language) -> Self {
        Self { pricing, left_out: LeftOut::default(), filter, words: WordFilter::new(filter), language }
    }

    pub fn budget(&self) -> Budget {
        self.filter.budget
    }

    /// Those that pass, cheapest first.
    pub fn offers_of(&mut self, listing: &Listing, origin: &Origin) -> Vec<(Rank, Offer)> {
        let brands = if listing.brand.is_empty() { &listing.title } else { &listing.brand };
        let verdict = self.words.check_texts(listing.labels().chain([listing.description.as_str()]));
        let verdict = verdict.and_then(|()| self.words.check_brand(brands.all()));
        let mut offers = Vec::new();
        for quote in &listing.quotes {
            if let Err(breach) = verdict.clone().and_then(|()| self.words.check_seller(quote.seller.all())) {
                self.left_out.add(breach, 1);
                continue;
            }
            let mut offer = listing.offer(quote, origin, self.language);
            self.filter.unit_cap.inspect(|_| listing.add_unit_price(&mut offer));
            let cost = self.pricing.cost(&offer);
            match self.check_terms(&offer, &cost) {
                Ok(()) => offers.push((self.pricing.rank_by(&cost, offer.is_buyable()), offer)),
                // What cannot be bought is no near miss.
                Err(Breach::Price(_)) if !offer.is_buyable() => {}
                Err(breach) => self.left_out.add(breach, 1),
            }
        }
        offers.sort_by_key(|(rank, _)| *rank);
        offers
    }

    pub(super) fn check(&self, offer: &Offer) -> Result<(), Breach> {
        let labels = [&offer.brand, &offer.variant].into_iter().flatten().chain([&offer.title]);
        self.words.check_texts(labels.map(String::as_str))?;
        self.words.check_brand([offer.brand.as_ref().unwrap_or(&offer.title).as_str()].into_iter())?;
        self.words.check_seller([offer.seller.as_str()].into_iter())?;
        self.check_terms(offer, &self.pricing.cost(offer))
    }

    fn check_terms(&self, offer: &Offer, cost: &Cost) -> Result<(), Breach> {
        let Filter { budget, unit_cap, condition, in_stock, .. } = self.filter;
        if condition.is_some_and(|wanted| wanted != condition_of(offer)) {
            return Err(Breach::OtherCondition);
        }
        if *in_stock && matches!(offer.stock, Stock::OutOfStock | Stock::Preorder) {
            return Err(Breach::NotInStock);
        }
        budget.check(cost)?;
        unit_cap.map_or(Ok(()), |cap| cap.check(offer, self.pricing))
    }
}

/// "New (other)" and "New with tags" are new.
fn condition_of(offer: &Offer) -> Condition {
    match &offer.condition {
        Some(condition) if !condition.to_lowercase().starts_with("new") => Condition::Used,
        _ => Condition::New,
    }
}
