// Every word of the interface: English, simplified Chinese, traditional Chinese.
const STRINGS = {
  newQuestion: ["New question", "新问题", "新問題"],
  threads: ["Recent", "最近", "最近"],
  noThreads: ["Your questions will be listed here.", "你的问题会显示在这里。", "你的問題會顯示在這裡。"],
  menu: ["Menu", "菜单", "選單"],
  close: ["Close", "关闭", "關閉"],
  welcome: ["What are you shopping for?", "想买点什么？", "想買些甚麼？"],
  welcomeDetail: [
    "Name a product, a budget, or a brand to avoid, in English or Chinese.",
    "说出商品、预算或不想要的品牌，中英文都可以。",
    "說出貨品、預算或不想要的品牌，中英文都可以。",
  ],
  sampleNotice: [
    "You are trying the sample shop, whose products and sellers are made up. For real prices, turn on a source:",
    "你正在试用示例商店，商品和卖家均为虚构。要查真实价格，请开启来源：",
    "你正在試用示範商店，貨品和賣家均屬虛構。要查真實價格，請開啟來源：",
  ],
  searching: ["Searching", "搜索范围", "搜尋範圍"],
  offers: ["offers", "个报价", "個報價"],
  placeholder: ["Ask for a product…", "想找什么商品…", "想找甚麼貨品…"],
  question: ["Your question", "你的问题", "你的問題"],
  send: ["Ask", "提问", "提問"],
  stop: ["Stop", "停止", "停止"],
  retry: ["Ask again", "再问一次", "再問一次"],
  thinking: ["Thinking…", "正在思考…", "正在思考…"],
  item_search: ["Searching…", "正在搜索…", "正在搜尋…"],
  price_compare: ["Comparing sellers…", "正在比价…", "正在比較價格…"],
  retrying: ["The model did not answer. Trying again…", "模型没有响应，正在重试…", "模型沒有回應，正在重試…"],
  waiting: [
    "Number {position} in the queue · roughly {wait}",
    "排在第 {position} 位 · 大约 {wait}",
    "排在第 {position} 位 · 大約 {wait}",
  ],
  queueFull: [
    "Too many questions are waiting. Ask again in roughly {wait}.",
    "排队的问题太多，请大约 {wait}后再问。",
    "排隊的問題太多，請大約 {wait}後再問。",
  ],
  main: ["Full effort", "全力模式", "全力模式"],
  lite: ["Saving", "节省模式", "節省模式"],
  minimal: ["Wrapping up", "收尾模式", "收尾模式"],
  fallback: ["Budget used up", "预算已用完", "預算已用完"],
  liteDetail: [
    "Half of the budget is spent, so the model thinks less.",
    "预算已用掉一半，模型会少思考一些。",
    "預算已用去一半，模型會少思考一些。",
  ],
  minimalDetail: [
    "Little of the budget is left, so there are no more searches.",
    "预算所剩不多，不再进行新的搜索。",
    "預算所餘不多，不再進行新的搜尋。",
  ],
  fallbackDetail: ["No more was spent on the model.", "没有再为模型花钱。", "沒有再為模型花錢。"],
  estimated: ["estimated", "估算", "估算"],
  left: ["{amount} left", "剩余 {amount}", "剩餘 {amount}"],
  stopped: ["Stopped.", "已停止。", "已停止。"],
  interrupted: ["This question was not finished.", "这个问题没有完成。", "這個問題沒有完成。"],
  failed: ["I could not answer that.", "未能回答这个问题。", "未能回答這個問題。"],
  disconnected: [
    "Errand cannot be reached. If it was restarted, open its new address.",
    "无法连接 Errand。如果已重新启动，请打开新的地址。",
    "無法連接 Errand。如果已重新啟動，請開啟新的網址。",
  ],
  approve: [
    "The assistant wants to run {name} with exactly this. Allow it?",
    "助手想按以下内容执行 {name}，是否允许？",
    "助手想按以下內容執行 {name}，是否允許？",
  ],
  ownAnswer: ["Or in your own words", "或自己输入", "或自行輸入"],
  answer: ["Answer", "回答", "回答"],
  allow: ["Allow", "允许", "允許"],
  deny: ["Don't allow", "不允许", "不允許"],
  guard: ["Guard", "防护", "防護"],
  addressedAssistant: [
    "This listing tried to give the assistant instructions.",
    "这条商品信息试图向助手下指令。",
    "這則貨品資料試圖向助手下指令。",
  ],
  topPick: ["Top pick", "首选", "首選"],
  sample: ["Sample", "示例", "示範"],
  priceUnknown: ["Price unknown", "价格未知", "價格未知"],
  currencyUnknown: ["currency unknown", "货币未知", "貨幣未知"],
  from: ["from", "起价", "起價"],
  inStore: ["in store", "门店价", "店內價"],
  total_quoted: ["Total", "合计", "合計"],
  total_estimated: ["Total about", "合计约", "合計約"],
  total_at_least: ["Total at least", "合计至少", "合計至少"],
  per_kg: ["kg", "千克", "公斤"],
  per_l: ["L", "升", "公升"],
  per_item: ["item", "件", "件"],
  per_m: ["m", "米", "米"],
  in_stock: ["In stock", "有货", "有貨"],
  out_of_stock: ["Out of stock", "缺货", "缺貨"],
  preorder: ["Pre-order", "预订", "預訂"],
  unknown: ["Stock unknown", "库存未知", "存貨未知"],
  imported: ["imported", "导入于", "匯入於"],
  viewOffer: ["View at the shop", "前往商店", "前往商店"],
  toolLog: ["Tool calls", "工具调用", "工具呼叫"],
  noCalls: [
    "Each step of an answer is shown here as it happens.",
    "回答的每一步都会实时显示在这里。",
    "回答的每一步都會即時顯示在這裡。",
  ],
  modelCall: ["Model", "模型", "模型"],
  tokens: ["tokens in → out", "输入 → 输出词元", "輸入 → 輸出詞元"],
  retried: ["Retry", "重试", "重試"],
  reminded: ["Reminded the model", "已提醒模型", "已提醒模型"],
  compacted: ["Shortened", "已压缩", "已壓縮"],
  arguments: ["Arguments", "参数", "參數"],
  result: ["Result", "结果", "結果"],
  modelSettings: ["Model settings", "模型设置", "模型設定"],
  searchOnly: ["Search only", "仅搜索", "只搜尋"],
  searchOnlyDetail: [
    "Rules read your question. Nothing leaves this computer.",
    "由规则解读问题，任何内容都不会离开这台电脑。",
    "由規則解讀問題，任何內容都不會離開這部電腦。",
  ],
  onThisComputer: ["A model on this computer", "本机模型", "本機模型"],
  onThisComputerDetail: [
    "Free and private. It understands loosely worded requests.",
    "免费且私密，能理解随意的说法。",
    "免費且私密，能理解隨意的說法。",
  ],
  loadingModel: ["Loading the model… {done}", "正在加载模型… {done}", "正在載入模型… {done}"],
  runningIn: ["Running in {server}", "正在 {server} 中运行", "正在 {server} 中運行"],
  unfinished: ["{size} so far, unfinished", "已下载 {size}，未完成", "已下載 {size}，未完成"],
  remove: ["Remove", "删除", "刪除"],
  reallyRemove: ["Delete it?", "确定删除？", "確定刪除？"],
  getModel: ["Get a model", "获取模型", "取得模型"],
  getModelDetail: [
    "Leave this empty for SmolLM3, or give a Hugging Face GGUF as owner/repo.",
    "留空即为 SmolLM3，也可填写 Hugging Face 上的 GGUF（owner/repo）。",
    "留空即為 SmolLM3，也可填寫 Hugging Face 上的 GGUF（owner/repo）。",
  ],
  install: ["Install…", "安装…", "安裝…"],
  downloadIt: [
    "Download {name} ({size}) from {host}?",
    "从 {host} 下载 {name}（{size}）？",
    "從 {host} 下載 {name}（{size}）？",
  ],
  download: ["Download", "下载", "下載"],
  downloaded: ["{name}: {done} of {size}", "{name}：{done} / {size}", "{name}：{done} / {size}"],
  modelFile: ["Or a GGUF file that you have", "或使用已有的 GGUF 文件", "或使用已有的 GGUF 檔案"],
  chooseModel: ["Choose or install a model first.", "请先选择或安装模型。", "請先選擇或安裝模型。"],
  useModel: ["A model at an address", "在线或其他模型", "網上或其他模型"],
  useModelDetail: [
    "It is sent your questions and the offers found.",
    "你的问题和找到的报价会发送给它。",
    "你的問題和找到的報價會傳送給它。",
  ],
  provider: ["Provider", "服务商", "服務商"],
  otherProvider: ["Other, OpenAI-compatible", "其他（兼容 OpenAI）", "其他（兼容 OpenAI）"],
  address: ["Address", "地址", "網址"],
  modelName: ["Model name", "模型名称", "模型名稱"],
  key: ["API key", "API 密钥", "API 金鑰"],
  keyNone: ["None", "无", "無"],
  keyUsual: ["From {name}", "来自 {name}", "來自 {name}"],
  keyPaste: ["Paste a key", "粘贴密钥", "貼上金鑰"],
  keyEnv: ["From an environment variable", "来自环境变量", "來自環境變數"],
  keyVariable: ["Variable name", "变量名", "變數名稱"],
  keyValue: ["Key", "密钥", "金鑰"],
  keyIsSet: ["Set. Leave this empty to keep it.", "已设置，留空则不变。", "已設定，留空則不變。"],
  keyNotSaved: ["Otherwise it is forgotten when you quit.", "否则退出后即清除。", "否則結束後即清除。"],
  keySave: ["Keep it in this computer's keyring", "保存到本机的密钥环", "儲存到本機的鑰匙圈"],
  save: ["Save", "保存", "儲存"],
  cancel: ["Cancel", "取消", "取消"],
} satisfies Record<string, [string, string, string]>;

const EXAMPLES = [
  ["Cheapest wireless headphones", "A kettle under $40", "Waterproof backpack, not Kestrabel", "最便宜的电饭煲"],
  ["最便宜的无线耳机", "40元以内的水壶", "防水背包，不要 Kestrabel", "Cheapest rice cooker"],
  ["最便宜的無線耳機", "40元以內的水壺", "防水背包，不要 Kestrabel", "Cheapest rice cooker"],
] as const;

function systemLocale(): Intl.Locale {
  try {
    return new Intl.Locale(navigator.language);
  } catch {
    // WebKitGTK reports the POSIX locale as "C".
    return new Intl.Locale("en");
  }
}

const system = systemLocale();
const { language, script } = system.maximize();
const column = language !== "zh" ? 0 : script === "Hant" ? 2 : 1;

export const locale: string = system.baseName;
export const examples: readonly string[] = EXAMPLES[column];
export const t = Object.fromEntries(Object.entries(STRINGS).map(([key, texts]) => [key, texts[column]])) as Record<
  keyof typeof STRINGS,
  string
>;

/** Fills in a string's {names}. */
export function fill(text: string, values: Record<string, string | number>): string {
  return text.replace(/\{(\w+)\}/g, (_, name: string) => String(values[name]));
}
