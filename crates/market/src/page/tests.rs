use serde_json::json;

use super::*;

fn offer_at(url: &str, html: &str) -> String {
    let listing = read(html.as_bytes(), None, url.parse().ok().as_ref()).unwrap();
    let Quote { price, is_from, stock, .. } = &listing.quotes[0];
    format!("{}{} {stock:?}", if *is_from { "from " } else { "" }, price.map_or("none".into(), |it| it.to_string()))
}

fn marked(product: serde_json::Value, body: &str) -> String {
    format!(r#"<title>Kettle</title><script type="application/ld+json">{product}</script><h1>Kettle</h1>{body}"#)
}

fn with_offers(offers: serde_json::Value, body: &str) -> String {
    offer_at("", &marked(json!({ "@graph": [{ "@type": ["Product"], "name": "Kettle", "offers": offers }] }), body))
}

#[test]
fn the_buy_box_gives_the_selling_price_and_no_other() {
    let cases = [
        ("<del>£60.00</del> <span class=price>£45.00</span>", "£45.00"),
        ("<p class=price>Was £60 Now £45</p>", "£45.00"),
        ("<p class=price>Member price: £39</p><p class=price>£45</p>", "£45.00"),
        ("<p class=price>£4.50/month</p><p class=price>£9.00 per kg</p><p class=price>£45</p>", "£45.00"),
        ("<p>Free delivery over £20</p><div class=price><span>£</span><span>45</span><sup>99</sup></div>", "£45.99"),
        ("<p class=price>Regular price £60 Sale price £45</p>", "£45.00"),
        ("<p class=price>Regular price £60</p>", "£60.00"),
        ("<p class=price>£45 – £60</p>", "from £45.00"),
        ("<p class=price>2.349 €</p>", "€2349.00"),
        ("<p class=price>₹2,499</p>", "₹2499.00"),
        ("<p class=price>原价 ¥299 会员价 ¥179 现价 ¥199</p>", "199.00"),
        ("<p class=price hidden>£1</p><p>Call us</p><div class=related><p class=price>£5</p></div>", "none"),
        ("<p class=price>£12.00 £4.00 each</p>", "£12.00"),
        ("<p class=price>£399 with trade-in</p><p class=price>£799</p>", "£799.00"),
        ("<p class=regular-price>£49.99</p><p>Gift wrap for £14.99</p>", "£49.99"),
        ("<p class=price>19<sup>€99</sup></p>", "€19.99"),
        ("<p class=price>£33.29/mo. for 24 mo.</p>", "none"),
        ("<p>Call for price</p><p>Mug</p><p class=price>£9</p>", "none"),
        ("<h2>You may also like</h2><p class=price>£5</p>", "none"),
    ];
    for (body, expected) in cases {
        assert_eq!(offer_at("", &format!("<h1>Kettle</h1>{body}")), format!("{expected} Unknown"), "{body}");
    }
}

#[test]
fn a_dollar_sign_is_read_by_its_context() {
    let page = |lang: &str| format!("<html lang={lang}><h1>Kettle</h1><p class=price>$45</p>");
    let read = [("https://a.com.au/k", "en-US"), ("https://a.com/k", "en-CA"), ("https://a.com/k", "en")];
    assert_eq!(
        read.map(|(url, lang)| offer_at(url, &page(lang))),
        ["AU$45.00 Unknown", "CA$45.00 Unknown", "45.00 Unknown"]
    );
}

#[test]
fn markup_gives_the_price_that_anyone_pays() {
    let specifications = json!([
        { "price": 60, "priceType": "https://schema.org/StrikethroughPrice" },
        { "price": 39, "validForMemberTier": { "name": "Gold" } },
        { "price": 4, "billingDuration": 12 },
        { "price": 9, "referenceQuantity": { "value": 100, "unitCode": "GRM" } },
        { "price": "45,50", "priceCurrency": "EUR" },
    ]);
    assert_eq!(with_offers(json!({ "priceSpecification": specifications }), ""), "€45.50 Unknown");
    assert_eq!(
        with_offers(json!({ "lowPrice": 5, "highPrice": 9, "priceCurrency": "USD" }), ""),
        "from US$5.00 Unknown"
    );
    assert_eq!(with_offers(json!({ "price": 0, "availability": "SoldOut" }), ""), "none OutOfStock");
    let tags = r#"<meta property="product:price:amount" content="59.90"><meta property="product:price:currency" content="EUR">"#;
    assert_eq!(with_offers(json!({ "price": 59.9 }), tags), "€59.90 Unknown");
    let microdata = r#"<div itemscope itemtype="https://schema.org/Product"><h1 itemprop=name>Kettle</h1>
        <div itemprop=offers itemscope><meta itemprop=price content=12.5><meta itemprop=priceCurrency content=GBP>"#;
    assert_eq!(offer_at("", microdata), "£12.50 Unknown");
}

#[test]
fn what_the_page_shows_corrects_its_markup() {
    let offer = json!({ "price": "60.00", "priceCurrency": "GBP", "availability": "https://schema.org/InStock" });
    assert_eq!(
        with_offers(offer.clone(), "<p class=price>£60</p><button disabled>Sold out</button>"),
        "£60.00 OutOfStock"
    );
    assert_eq!(with_offers(offer.clone(), "<p class=price><s>£60</s> £45</p>"), "£45.00 InStock");
    assert_eq!(with_offers(offer, "<p class=price>£60</p><div class=related><p>Sold out</p></div>"), "£60.00 InStock");
}

#[test]
fn the_variant_in_the_link_is_the_one_that_is_read() {
    let variant = |id: u8, price: u8, stock: &str| json!({ "@type": "Product", "offers": { "url": format!("/k?variant={id}"), "price": price, "priceCurrency": "USD", "availability": stock } });
    let group = json!({ "@type": "ProductGroup", "name": "Kettle", "hasVariant": [variant(1, 20, "InStock"), variant(12, 30, "OutOfStock")] });
    let page = marked(group, "<p class=price>$20.00</p><button>Add to cart</button>");
    let read = ["?variant=12&utm_source=x", "?variant=1", "", "?variant=7"]
        .map(|query| offer_at(&format!("https://a.example/k{query}"), &page));
    assert_eq!(read, ["US$30.00 OutOfStock", "US$20.00 InStock", "from US$20.00 InStock", "none Unknown"]);
}

#[test]
fn a_variant_may_be_known_only_to_the_form() {
    let options = "<select><option value=1>Small - £20</option><option value=2>Large - £35</option></select>";
    let form = r#"<form data-product_variations='[{"attributes":{"attribute_size":"l"},"display_price":36,"is_in_stock":false}]'>"#;
    let page = marked(
        json!({ "@type": "Product", "name": "Kettle", "offers": { "price": 20, "priceCurrency": "GBP" } }),
        &format!("{options}{form}"),
    );
    let read = ["variant=2", "attribute_size=l"].map(|query| offer_at(&format!("https://a.example/k?{query}"), &page));
    assert_eq!(read, ["£35.00 Unknown", "£36.00 OutOfStock"]);
}

#[test]
fn another_products_markup_is_not_the_pages() {
    let others = json!([{ "@type": "Product", "name": "Toaster", "offers": { "price": 5 } }, { "@type": "Product", "name": "Mug", "offers": { "price": 6 } }]);
    assert_eq!(offer_at("", &marked(others, "")), "none Unknown");
}

#[test]
fn a_page_is_read_in_its_own_encoding_and_within_limits() {
    let page = encoding_rs::GBK.encode("<meta charset=gb2312><h1>水壶</h1><p class=price>￥99</p>").0;
    assert_eq!(read(&page, None, None).unwrap().title.en, "水壶");
    assert!(read("<div>".repeat(100_000).as_bytes(), None, None).unwrap_err().message.contains("1,000 deep"));
    let nested = format!("<h1>Kettle</h1>{}", r#"<div itemprop="a b c d" itemscope>"#.repeat(60));
    assert_eq!(offer_at("", &nested), "none Unknown");
    assert!(read(b"", None, None).unwrap_err().message.contains("no product"));
}

#[test]
fn a_shipping_rate_is_read_as_a_price_is() {
    for (value, currency, expected) in [("1,200", "JPY", "1200"), ("4,95", "EUR", "4.95"), ("4.950", "EUR", "4.95")] {
        let shipping = json!({ "shippingRate": { "value": value, "currency": currency } });
        let offer = json!({ "price": 5000, "priceCurrency": currency, "shippingDetails": shipping });
        let html = marked(json!({ "@type": "Product", "name": "Kettle", "offers": offer }), "");
        let listing = read(html.as_bytes(), None, None).unwrap();
        let rate = listing.quotes[0].delivery.as_ref().unwrap().rates[0].price;
        assert_eq!(rate.amount.normalize().to_string(), expected);
    }
}
