import type { SourceInfo, SourceKind } from "../protocol";
import { column } from "../strings";

const NAMES: Partial<Record<SourceKind, string>> = {
  shopify: "Shopify",
  pricewatch: "Price Watch",
  ebay: "eBay",
  serpapi: "Google Shopping",
  tavily: "Tavily",
  searxng: "SearXNG",
};
/** Simplified and traditional. The core has the English. */
const CHINESE: Record<SourceKind, string[]> = {
  shopify: [
    "Shopify 的商家，无需密钥。会发送你的搜索词、预算、语言和国家。",
    "Shopify 的商戶，無需金鑰。會傳送你的搜尋字詞、預算、語言和國家。",
  ],
  pricewatch: [
    "香港消费者委员会的超市价格，无需密钥。下载整份清单，不发送任何内容。",
    "香港消費者委員會的超市價格，無需金鑰。下載整份清單，不傳送任何內容。",
  ],
  ebay: [
    "需要客户端 ID 和密钥。会发送你的搜索词、预算、国家、邮编和密钥。",
    "需要用戶端 ID 和金鑰。會傳送你的搜尋字詞、預算、國家、郵遞區號和金鑰。",
  ],
  serpapi: [
    "通过 SerpApi 搜索，需要密钥。会发送你的搜索词、语言、国家和密钥。",
    "透過 SerpApi 搜尋，需要金鑰。會傳送你的搜尋字詞、語言、國家和金鑰。",
  ],
  tavily: [
    "网页搜索，密钥可选。会发送你的搜索词和密钥，并读取最多 5 个网页。",
    "網頁搜尋，金鑰可選。會傳送你的搜尋字詞和金鑰，並讀取最多 5 個網頁。",
  ],
  searxng: [
    "网页搜索，需要服务器地址。会发送你的搜索词和语言，并读取最多 5 个网页。",
    "網頁搜尋，需要伺服器網址。會傳送你的搜尋字詞和語言，並讀取最多 5 個網頁。",
  ],
  ucp: ["你添加的商店。会发送你的搜索词和语言。", "你加入的商店。會傳送你的搜尋字詞和語言。"],
  woocommerce: ["你添加的商店。会发送你的搜索词。", "你加入的商店。會傳送你的搜尋字詞。"],
};

export function titleOf({ name, kind }: SourceInfo): string {
  return (name === kind && NAMES[kind]) || name;
}

export function aboutOf({ kind, about, sends }: SourceInfo): string {
  return CHINESE[kind][column - 1] ?? `${about}. It is sent ${sends}.`;
}
