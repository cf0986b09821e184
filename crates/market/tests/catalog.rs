#![cfg(test)]

use errand_market::{Budget, Catalog, Filter, Found, ImportOptions, ImportReport, Money, Order, Pricing, Search, Unit};
use errand_net::Result;
use tempfile::TempDir;

const GROCER: &str = "id,title,brand,product_type,price,availability,description
milk,Fresh Milk 1L 鮮牛奶,Dunmarrow,Dairy > Fresh milk / 牛奶,20 HKD,,
milk-2,Fresh Milk 1L x 2 鮮牛奶,Dunmarrow,Dairy > Fresh milk / 牛奶,18 HKD,,
sold-out,Skimmed Milk 1L,Oakhollow,Dairy > Fresh milk / 牛奶,1 HKD,out_of_stock,
unpriced,Goat Milk 1L,Oakhollow,Dairy > Fresh milk / 牛奶,,,
chocolate,Milk Chocolate 40g 牛奶朱古力,Oakhollow,Sweets > Chocolates,5 HKD,,Good with coffee
coffee,Café Crème 有機咖啡 200克,Oakhollow,Drinks > Coffee / 咖啡,60 HKD,,Dark roast
rice,頂上香米 5公斤,金穗,米,80 HKD,,
noodles,米粉 400克,金穗,麵 > 米粉,9 HKD,,
bag,Laptop Backpack 電腦背包,Wendlow,Backpacks,300 HKD,,Stands upright
";

struct Shop {
    folder: TempDir,
    catalog: Catalog,
}

impl Shop {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let shop = Self { catalog: Catalog::new(folder.path()), folder };
        shop.import("grocer.csv", GROCER).unwrap();
        shop
    }

    fn import(&self, name: &str, feed: &str) -> Result<ImportReport> {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, feed).unwrap();
        self.catalog.import(&path, &ImportOptions::default(), drop)
    }

    fn search(&self, query: &str, filter: Filter) -> Found {
        let search = Search { query: query.into(), filter, order: Order::Price, limit: 10, ..Search::default() };
        self.catalog.search(&search, &Pricing::default()).unwrap()
    }

    fn ids(&self, query: &str) -> Vec<String> {
        ids(&self.search(query, Filter::default()))
    }
}

fn ids(found: &Found) -> Vec<String> {
    found.products.iter().map(|product| product.offers[0].source_id.clone()).collect()
}

fn up_to(max: u32, unit: &str) -> Filter {
    Filter {
        budget: Budget { max: Some(max.into()), min: None, unit: Unit::parse(unit).unwrap() },
        ..Filter::default()
    }
}

#[test]
fn the_kind_of_thing_wins_and_what_cannot_be_bought_comes_last() {
    let shop = Shop::new();
    for query in ["milk", "ＭＩＬＫＳ", "牛奶"] {
        assert_eq!(shop.ids(query), ["milk-2", "milk", "sold-out", "unpriced"], "{query}");
    }
    assert_eq!(shop.ids("米"), ["rice"]);
    assert_eq!(shop.ids("milk chocolate"), ["chocolate"]);
}

#[test]
fn a_whole_title_finds_that_product_and_not_its_cheaper_sibling() {
    assert_eq!(Shop::new().ids("dunmarrow fresh milk 1 L 鲜牛奶"), ["milk"]);
}

#[test]
fn script_accents_and_word_order_do_not_matter() {
    let shop = Shop::new();
    for query in ["有机咖啡", "creme cafe", "咖啡 200克", "dark coffee"] {
        assert_eq!(shop.ids(query), ["coffee"], "{query}");
    }
    assert_eq!(shop.ids("金穗米"), ["rice"]);
}

#[test]
fn how_a_shop_files_its_goods_does_not_hide_a_cheaper_one() {
    let shop = Shop::new();
    let feed = "id,title,product_type,price\nfiled,Long Rice 1kg,White rice,7 HKD\nunfiled,Brown Rice 1kg,,8 HKD\n";
    shop.import("other.csv", feed).unwrap();
    shop.import("third.csv", "id,title,product_type,price\nexact,Wild Rice 1kg,Rice,9 HKD\n").unwrap();
    assert_eq!(shop.ids("rice"), ["filed", "unfiled", "exact"]);
}

#[test]
fn a_regional_word_or_spelling_finds_the_product() {
    let shop = Shop::new();
    assert_eq!(shop.ids("牛奶巧克力"), ["chocolate"]);
    shop.import("more.csv", "id,title,price\npot,Grey Soya Yoghurt,5 HKD\n").unwrap();
    assert_eq!(shop.ids("gray soy yogurt"), ["pot"]);
}

#[test]
fn a_brand_outranks_a_shorter_brand_with_a_kind_and_a_listed_category_hides_nothing() {
    let shop = Shop::new();
    let feed = "id,title,brand,product_type,price\nsoy,豆漿,綠野奶,豆漿,9 HKD\ncow,甜奶,綠野,奶,1 HKD\n\
        pasta,Spaghetti,,Noodles / Spaghetti,9 HKD\nramen,Ramen,,Instant noodles,2 HKD\n";
    shop.import("grocer.csv", feed).unwrap();
    assert_eq!((shop.ids("绿野奶"), shop.ids("noodles")), (vec!["soy".into()], vec!["ramen".into(), "pasta".into()]));
}

#[test]
fn a_category_with_several_names_is_that_very_thing() {
    let shop = Shop::new();
    shop.import("grocer.csv", "id,title,product_type,price\ndry,衛生紙,衛生紙 / 廁紙,9 HKD\nwet,濕廁紙,濕廁紙,2 HKD\n")
        .unwrap();
    assert_eq!(shop.ids("厕纸"), ["dry"]);
}

#[test]
fn relevance_puts_the_closest_title_first() {
    let search = Search { query: "dunmarrow milk".into(), limit: 1, ..Search::default() };
    let found = Shop::new().catalog.search(&search, &Pricing::default()).unwrap();
    assert_eq!((ids(&found), found.has_more), (vec!["milk".into()], true));
}

#[test]
fn shared_words_do_not_make_a_match() {
    let shop = Shop::new();
    for query in ["咖啡机", "laptop", "电脑", "laptop stand", "milk 2L", "\" OR * NEAR(", ""] {
        assert_eq!(shop.ids(query), [""; 0], "{query}");
    }
    assert_eq!(shop.search("Purple milk", Filter::default()).unknown_words, ["Purple"]);
}

#[test]
fn words_after_a_namesake_do_not_hide_it_and_goods_named_after_it_stay_out() {
    let shop = Shop::new();
    let feed = "id,title,product_type,price
plain,Acme Dishwasher,,400 HKD
described,Acme Dishwasher Freestanding 14 Place Settings,,300 HKD
tablets,Dishwasher Lemon Tablets 40,,30 HKD
unknown,Acme TV Horizon,,900 HKD
mount,TV Wall Mount,,90 HKD
stand,TV Stand,,90 HKD
standing,Acme Dishwasher Free Standing,,350 HKD
laptop,Acme Laptop Computer 16 GB,,5000 HKD
wipes,Screen Wipes - Laptop,,20 HKD
branded,Acme - 15 inch Laptop Silver,,4000 HKD
watts,\"Acme 1,000W Microwave Compact\",,400 HKD
bed,Acme Bed,,2000 HKD
sheets,Bed Sheets,,100 HKD
bike,Acme Bike,,2000 HKD
computer,Bike Computer,,100 HKD
fits,Wall Arm for TV,,80 HKD
filed,TV Console,Consoles,500 HKD
oven,Acme Microwave Oven Brushed Steel,,500 HKD
fridge,海星冰箱家用双开门,,900 HKD
magnet,冰箱贴创意,,9 HKD
cherry,车厘子,,50 HKD";
    shop.import("homeware.csv", feed).unwrap();
    let found = |query| shop.search(query, Filter::default());
    for (query, expected, is_unsure) in [
        ("dishwasher", &["described", "standing", "plain"][..], false),
        ("laptop", &["branded", "laptop"], false),
        ("bed", &["bed"], false),
        ("bike", &["bike"], false),
        ("microwave", &["watts", "oven"], false),
        ("tv", &["unknown"], true),
        ("冰箱", &["fridge"], true),
    ] {
        assert_eq!(
            (shop.ids(query), found(query).only_mentions),
            (expected.iter().map(|id| id.to_string()).collect(), is_unsure),
            "{query}"
        );
    }
    assert_eq!(shop.ids("车"), [""; 0]);
}

#[test]
fn a_budget_never_changes_the_product_and_crosses_currencies_only_by_a_rate() {
    let shop = Shop::new();
    assert_eq!(ids(&shop.search("milk", up_to(18, "$"))), ["milk-2", "sold-out"]);
    let too_low = shop.search("dunmarrow milk", up_to(10, ""));
    assert_eq!((too_low.products.len(), too_low.left_out.nearest.unwrap().total.to_string()), (0, "HK$18.00".into()));
    assert_eq!(ids(&shop.search("dunmarrow milk", up_to(3, "EUR"))), ["milk-2", "milk"]);
    assert_eq!(ids(&shop.search("dunmarrow milk", up_to(1, "EUR"))), [""; 0]);
    let no_rate = shop.search("milk", up_to(100, "BTN"));
    assert_eq!(
        (no_rate.products.len(), &no_rate.left_out.counts[0].0),
        (0, &errand_market::Breach::OtherCurrency("HKD".parse().ok()))
    );
}

#[test]
fn importing_again_replaces_and_a_failed_import_changes_nothing() {
    let shop = Shop::new();
    for broken in ["title,price\nTea,1 HKD\n\"Jam,2 HKD\n", "title,price\nTea,soon\n"] {
        assert!(shop.import("grocer.csv", broken).is_err());
        assert_eq!((shop.ids("tea").len(), shop.ids("milk").len()), (0, 4));
    }
    assert!(shop.import("grocer.csv", "id,title,price\ntea,Tea,1 HKD\n").unwrap().replaced);
    assert_eq!((shop.ids("tea").len(), shop.ids("milk").len()), (1, 0));
}

#[test]
fn another_shops_file_of_the_same_name_does_not_replace() {
    let shop = Shop::new();
    let error = shop.import("other/grocer.csv", "title,price,seller\nTea,1 HKD,Other\n").unwrap_err();
    assert!(error.to_string().contains("another seller's"), "{error}");
    assert_eq!(shop.ids("milk").len(), 4);
}

#[test]
fn the_sample_shop_shows_only_while_nothing_is_imported() {
    let shop = Shop::new();
    assert!(shop.ids("kettle").is_empty());
    shop.catalog.remove("Grocer").unwrap();
    let found = shop.search("kettle", Filter::default());
    assert!(
        found.products.len() > 1
            && found.products.iter().all(|product| product.offers[0].sample && product.sellers == 4)
    );

    let report = shop.import("copy.tsv", include_str!("../sample-shop.tsv")).unwrap();
    assert_eq!((report.catalog.offers, report.catalog.sellers.len(), report.skipped), (200, 4, 0));
}

#[test]
fn the_sample_shop_never_stands_in_for_a_damaged_catalogue() {
    let shop = Shop::new();
    for entry in std::fs::read_dir(shop.folder.path().join("catalogs")).unwrap() {
        std::fs::write(entry.unwrap().path(), "not a database, and long enough to be read as one").unwrap();
    }
    assert!(shop.catalog.search(&Search { query: "kettle".into(), ..Search::default() }, &Pricing::default()).is_err());
    shop.catalog.remove("grocer").unwrap();
}

#[test]
fn a_catalogue_of_an_older_format_is_indexed_again() {
    let shop = Shop::new();
    let files = std::fs::read_dir(shop.folder.path().join("catalogs")).unwrap().map(|entry| entry.unwrap().path());
    let old =
        rusqlite::Connection::open(files.into_iter().find(|path| path.extension().unwrap() == "db").unwrap()).unwrap();
    old.execute_batch("DROP TABLE postings; DROP TABLE facts; PRAGMA user_version = 1").unwrap();
    assert_eq!(shop.ids("milk").len(), 4);
}

#[test]
fn the_cheapest_totals_are_found_among_many_rows_in_several_currencies() {
    let currencies = ["USD", "EUR", "JPY"].map(|code| code.parse().ok());
    let price = |row: u64| Money::new((100 + row * 7919 % 70_001).into(), currencies[row as usize % 3]);
    let shipping = |row: u64| Money::new((row * 31 % 997).into(), price(row).currency);
    let rows = (0..70_000).map(|row| format!("{row},Tea N{row},Tea,{},HK:::{}\n", price(row), shipping(row)));
    let shop = Shop::new();
    shop.import("grocer.csv", &format!("id,title,category,price,shipping\n{}", rows.collect::<String>())).unwrap();

    let pricing = Pricing { ship_to: "HK".parse().ok(), currency: currencies[0], ..Pricing::default() };
    let in_dollars = |money| pricing.rates.convert(money, currencies[0]).unwrap().amount;
    for least in [0, 5000] {
        let fitting = (0..70_000).filter(|row| in_dollars(price(*row)) >= least.into());
        let mut totals: Vec<_> = fitting.map(|row| in_dollars(price(row)) + in_dollars(shipping(row))).collect();
        totals.sort();
        let filter = Filter { budget: Budget { min: Some(least.into()), ..Budget::default() }, ..Filter::default() };
        let search = Search { query: "tea".into(), filter, order: Order::Price, limit: 10, ..Search::default() };
        let found = shop.catalog.search(&search, &pricing).unwrap().products;
        let found: Vec<_> =
            found.iter().map(|product| pricing.cost(&product.offers[0]).total.unwrap().amount).collect();
        assert_eq!(found, totals[..10]);
    }
}

#[test]
fn one_barcode_or_model_number_on_two_sizes_is_two_products() {
    let shop = Shop::new();
    let feed = "id,title,brand,mpn,gtin,price\nsmall,Fone 128GB,Wendlow,F15,,1 HKD\nlarge,Fone 512GB,Wendlow,F15,,2 HKD\n\
        can,Cola 330ml,,,4006381333931,1 HKD\ncase,Cola 24 x 330ml,,,4006381333931,9 HKD\n";
    shop.import("grocer.csv", feed).unwrap();
    assert_eq!((shop.ids("fone 512GB"), shop.ids("cola")), (vec!["large".into()], vec!["can".into(), "case".into()]));
}
