// Ways to ask for the cheapest offer of a product, whose brand and name stand at {}. They are model-written.

/** @type {{ name: string, language: "en" | "zh-Hans" | "zh-Hant", wordings: string[] }[]} */
export const GROUPS = [
  { name: 'English, "cheapest …"', language: "en", wordings: ["cheapest {}"] },
  { name: 'Simplified, "最便宜的…"', language: "zh-Hans", wordings: ["最便宜的{}"] },
  { name: 'Traditional, "最便宜的…"', language: "zh-Hant", wordings: ["最便宜的{}"] },
  {
    name: "English, everyday",
    language: "en",
    wordings: [
      "Where can I buy {} for the lowest price?",
      "which supermarket has the best price on {}",
      "I need {}, who sells it cheapest?",
      "Hi! Could you find me the least expensive {}, please?",
      "{} best deal",
      "how much is {} and where's it cheapest",
      "We've run out of {}. Where should I go to pay the least?",
      "price check on {} pls",
    ],
  },
  {
    name: "Mandarin, everyday",
    language: "zh-Hans",
    wordings: [
      "{}哪里买最便宜？",
      "请问哪家超市的{}价格最低",
      "我想买{}，哪儿最划算",
      "帮我查一下{}的最低价",
      "{}多少钱？哪里便宜点",
      "家里的{}用完了，去哪买比较省钱",
    ],
  },
  {
    name: "Cantonese, everyday",
    language: "zh-Hant",
    wordings: [
      "{}邊度最平？",
      "唔該，邊間超市嘅{}最抵",
      "我想買{}，邊度平啲呀",
      "幫我搵下最平嘅{}",
      "{}幾多錢？去邊度買至平",
      "有冇人知{}喺邊間鋪賣得最平",
    ],
  },
];
