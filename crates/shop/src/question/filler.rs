//! The words around a request that say nothing of the product, in English, Mandarin and Cantonese.
//!
//! Striking too much only widens a search, while one word too few finds nothing. So the lists are generous, and
//! words that also name goods ("can", "有") go only from the edges. Patterns meet folded text, which is in
//! simplified characters: 嗰 is 𠮶.

use std::sync::LazyLock;

use errand_market::text::pattern;
use regex::Regex;

use super::sheet::Sheet;

/// These look like exclusions.
static NOT_NEGATIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:not sure|no (?:idea|rush|hurry|problem|matter)|(?:don'?t|do not) (?:know|mind|care)|(?:pack )?(?:size|brand) does(?:n'?t| not) matter|(?:don'?t|do not) (?:want|need) (?:anything |it |one )?cheaper|if not|or not|why not)\b
          |要不要|是不是|买不买|系唔系|好唔好|要唔要|买唔买|唔好意思|不好意思",
    )
});

/// Every total has delivery in it, so these words add nothing.
static DELIVERY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:(?:incl(?:uding|\.)?|with|plus|and|after)(?: free)? (?:shipping|delivery|postage|tax(?:es)?)(?: included)?|free (?:shipping|delivery)
          |(?:shipping|delivery) included|in total|all in$|(?:delivered|shipped|that ships|shipping|delivery) to (?:my |the )?[a-z]+(?: (?:kong|states|kingdom))?|delivered|shipped)\b
          |包邮|(?:包括?|含|连|加上?)(?:运费|邮费|税)|送货上门|到手价?",
    )
});
/// "New" alone may be part of a name, as in New Zealand.
static ONLY_NEW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:brand[ -]new|new only|only new|(?:not|no|nothing) (?:used|second[ -]?hand|refurbished|pre-?owned))\b|全新|(?:不要|唔要|非)(?:二手|翻新)",
    )
});

static IN_STOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:(?:not|nothing) (?:sold out|out of stock)|in[ -]stock|available now)\b|有?现货|有货|(?:不要|唔要)缺货",
    )
});

static CHEAPEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"越(?:便宜|平|低)越好|\b(?:cheap(?:est|er|ly|o)?|(?:low|lower|lowest|best|bottom|minimum|min|keenest)[ -](?:price[ds]?|costs?|deals?|offers?)
          |lowest|(?:(?:the )?least|less|not too|not very|not|nothing too|nothing) (?:expensive|costly|pric(?:e)?y|dear)|(?:the )?least
          |the (?:cheaper|lower) the better|as cheap(?:ly)? as|inexpensive|affordabl[ey]|economical|bargains?|budget(?:[ -]friendly)?|for less|save (?:the most |some )?money)\b
          |(?:最|至|比较|较|更|又|够)?(?:便宜|划算|合算|实惠|优惠|省钱|悭钱|抵买|抵食|抵用|相宜|廉宜|平价|低价|特价)(?:一?[点些啲]儿?)?
          |(?:最|至|比较|较|更|卖得|买得|够)(?:平|抵|悭|省|低(?:廉|价格|价钱|价)?)(?:一?[点些啲]|d\b)?
          |[平抵](?:一?[点些啲]|d\b|少少)|(?:价格|价钱|售价)低|(?:不要|唔好|唔要|别|不|唔)太?贵",
    )
});
static BY_UNIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\b(?:(?:on a |by |in terms of )?(?:per|for each|by(?: the)?)[ -](?:1?0* ?(?:k?g|m?l|grams?)|unit|dollar|kilo(?:gram)?|lit(?:re|er)|millilit(?:re|er)|ounce|oz|pound|lb|piece|item|weight|volume)
            (?:(?: ?/ ?| or )(?:per )?(?:1?0* ?(?:k?g|m?l)|gram|kilo|lit(?:re|er)|unit|weight|volume))*(?: basis)?
          |unit[ -](?:price|cost)s?|(?:best|better|good|most) value(?: for (?:the |my )?money)?|value for (?:the |my )?money|cost[ -]effective
          |(?:bang|most) for (?:the|my|your) (?:buck|money)|works? out(?: to be| as)?
          |(?:for|given|considering|relative to|adjusted for|accounting for) (?:the |its |their )?(?:pack(?:age)? )?(?:amount|size|quantity|weight|volume)s?(?: you get)?
          |(?:gram|ounce|pound|weight|like) for (?:gram|ounce|pound|weight|like))\b
          |(?:[按以照论计]|折合|折算成?|换算成?|平均)*(?:单位价[格钱]?|单价|每(?:(?:或者?|/|、)?每? ?(?:100|一?百|一)? ?(?:单位|公斤|千克|公升|毫升|[克升斤]|k?g|m?l))+|均价)(?:来?[计算]+(?:起来|下来|落)?)?
          |(?:[按以照论计]+|同[样等一]的?|一样的?|相同的?)(?:(?:或者?|[和同/、])?(?:重量|容量|净?含量|[份分]?量|斤两|规格|克数|体积))+(?:来?[计算]+)?|(?:平均|折|换)?[算计](?:下来|起来|落|返)|性价比最?[高好]?|平均(?:下来|起来)?|拉匀计?|每一?[块蚊元]钱?|除返开|除下来|最值得?)",
    )
});
/// "邊度買平?" leaves 平 by itself, once the rest is struck.
static CHEAP_ALONE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ *([平抵])[ ?!.。]*$"));

static ANYWHERE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:(?:for|as) (?:my|our|a|an|the|his|her) (?:mum|mom|mother|dad|father|wife|husband|partner|son|daughter|sister|brother
            |friend|girlfriend|boyfriend|family|parents|grandma|grandpa|boss|gift|present|birthday)(?:'?s birthday)?
          |(?:can|could|would|will|do|did) (?:i|you|u|we|one|someone|anyone)|right now|these days|at the moment|this week
          |whichever|hong kong|in hk|near me|on sale|pick(?:ing)? up|look(?:ing)? (?:up|at|around)|track down|get (?:hold|my hands) (?:of|on)
          |(?:run|ran|running|am|'m|'re|are) (?:out of|low on)|stock(?:ing)? up(?: on)?|good (?:morning|afternoon|evening)
          |(?:[0-9]+|an?|one|two|three|four|five|six|some) (?:pair|bottle|can|tin|jar|pack|packet|box|bag|carton|tub|tube|loaf)e?s? of
          |(?:i|we|you|it|that|what|where|who|there|how|let)'(?:s|d|m|re|ve|ll)|whats|wheres|whos|im
          |what|where(?:abouts)?|which|who|how|when|is|are|was|were|am|be|does|has|have|got|should|would|could|will|might|must
          |you|your|we|our|me|my|myself|us|they|their|it|its|there|this|that|these|those|the|an|some|any|anyone|anybody|anywhere|somewhere
          |something|anything|someone|please|pls|plz|kindly|thanks?|thx|cheers|hello|hey|hiya|sorry|okay
          |find(?:ing)?|search(?:ing)?|look(?:ing)?|hunt(?:ing)?|show|tell|give|get(?:ting)?|grab|fetch|list|check(?:ing)?|compare|comparison
          |recommend(?:ed|ations?)?|suggest(?:ions?)?|help|know|see|wonder(?:ing)?|want(?:s|ed)?|wanna|need(?:s|ed)?|like|love|hoping|trying|keen
          |buy(?:ing)?|purchase|order|pay(?:ing)?|spend|sell(?:s|ing|ers?)?|sold|stocks|carries|charg(?:es|ing the)|offer(?:s|ing)?|going
          |price[ds]?|pricing|costs?|costing|much|deals?|options?|available|possible|shops?|shopping|stores?|supermarkets?|retailers?|chains?
          |places?|brands?|online|nearby|today|tonight|tomorrow|now|currently|current|asap|really|just|very|quite|most|best|good|great|decent|nice
          |pack(?:age)? sizes|packs are|though|tho|as possible|a couple of|a few|each|apiece|size[ds]?|maybe|preferably|ideally|also|but|if|than|whether|across|among|between|made by)\b
          |请问一?下?|麻烦你?|拜托|劳驾|唔该晒?|多谢|谢谢你?|你好|您好|哈啰|喂|帮[我忙手]|替我|给我|[同畀俾]我|告诉我|话[畀俾]?我[知听]
          |我们|我哋|我想|我要|想要|想买|要买|需要|打算|准备|想知道?|想问一?下?|知不知道|知唔知道?|[不唔]知道?|知道
          |(?:[查找搜看问比揾睇]|查询|搜索|搜寻|比较|推荐|介绍)(?:一下|下|吓|一找|一查|一比|一看)|查查|找找|看看|睇睇|查询|查找|搜索|搜寻|寻找|找出|比价|格价|比较|对比|推荐|推介|介绍|建议
          |[在去到喺响系]?(?:哪里|哪儿|哪边|何处|边度|边到|边处|什么地方)|[在去到喺]?[哪边那]一?[家间个款种只些啲][店铺]?|[在去]哪
          |有没有|有冇得?|有无得?|有什么|有甚么|有咩|有乜嘢?|有啥|啥|有得|可不可以|可唔可以|能不能|能否|可否|可以|怎么样?|点样|如何|什么|甚么|乜嘢
          |多少钱?|几多[钱蚊]?|几钱|几贵|咩价|乜价|价[格钱位]|售价|报价|[买卖揾找](?:得?到|得|紧)|购买|出售|有售|有卖|入手|选购
          |超级市场|超市|商店|店铺|铺头|商家|卖家|地方|网上|附近|香港(?:的|嘅)|全港|(?:其[他它]|别)的?(?:品牌|牌子)|其[他它]|呗|包装(?:大小|大大细细|有大有小)|[𠮶呢][只个款种]|品牌|牌子|现在|目前|今天|今日|而家|依家|宜家|最近|一下|一些|一啲
          |(?:送|买)?[给畀俾](?:妈妈|爸爸|老婆|老公|朋友|女朋友|男朋友|家人|阿妈|阿爸)|最好|好用|不错|合适|以外|之外|的话|的|嘅",
    )
});
/// 有机 and its like are the product's, so the pattern takes 有 only before something else.
static LEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)(?:^|[,.;:!?。])[ ,.;:!?。-]*(?:
          (\b(?:i|a|u|hi|yo|ok|so|um|do|go|to|of|for|on|in|at|from|by|and|or|with|about|after|out|one|new|up|can|around)(?:[ ,!]|$)
            |[一两几][个只支部台对双副把件款盒包瓶罐樽袋条张]|[我你请想要买卖找揾搜查睇求在喺去从是系啲那这呢𠮶咁就都会能先才还])
          |(有)(?:[^机线盐气汽糖色孔盖]|$)|([个只部款])(?:[^人性]|$))",
    )
});
static TRAILING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)((?:^| )(?:i|to|of|for|on|in|at|from|by|and|or|with|about|do|go|one|ones|then|too|around)
          |[吗呢啊呀吧啦喇嘛咧喎哦噢啰咯㗎了咗先哪咩是系有在喺去买卖要会好得])[ ,.;:!?。~]*(?:$|[,;!?。])",
    )
});

pub(super) fn strike_false_negatives(sheet: &mut Sheet) {
    sheet.strike_all(&NOT_NEGATIVE);
    sheet.strike_all(&DELIVERY);
}

pub(super) fn strike_only_new(sheet: &mut Sheet) -> bool {
    sheet.strike_all(&ONLY_NEW)
}

pub(super) fn strike_in_stock(sheet: &mut Sheet) -> bool {
    sheet.strike_all(&IN_STOCK)
}

pub(super) fn strike_by_unit(sheet: &mut Sheet) -> bool {
    sheet.strike_all(&BY_UNIT)
}

pub(super) fn strike_cheapest(sheet: &mut Sheet) -> bool {
    sheet.strike_all(&CHEAPEST)
}

/// Says whether a word for "cheap" came to light.
pub(super) fn strike(sheet: &mut Sheet) -> bool {
    sheet.strike_all(&ANYWHERE);
    while sheet.strike_all(&LEADING) | sheet.strike_all(&TRAILING) {}
    sheet.strike_all(&CHEAP_ALONE)
}
