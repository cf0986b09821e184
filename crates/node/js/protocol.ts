// Generated from the Rust types by `npm run types`. Do not edit.

export type Admission = "started" | "queued" | "already_running" | "duplicate";

export type Alert = "target" | "restock";

/**
 * A wire format: OpenAI's Chat Completions or Responses, or Anthropic's Messages.
 */
export type Api = "chat" | "responses" | "messages";

export type BreakerStatus = { name: string,
/**
 * Passing faults in a row.
 */
failures: number,
/**
 * Absent while it is closed. At 0, the next call probes.
 */
openForMs?: number, };

/**
 * The most to spend on models.
 */
export type Budget = {
/**
 * For one task. Default 0.5.
 */
taskUsd: Usd,
/**
 * For one user's day, in this computer's time zone. Default 2.
 */
dayUsd: Usd, };

export type Cart = {
/**
 * The shop's origin.
 */
shop: string, item: string, };

export type CatalogInfo = { name: string,
/**
 * The file that it was imported from.
 */
file: string,
/**
 * The day of the import, as YYYY-MM-DD.
 */
date: string, offers: number,
/**
 * Up to 100 of them.
 */
sellers: Array<string>,
/**
 * Who must be named beside the data.
 */
credit?: string, };

export type Certainty = "quoted" | "estimated" | "unknown";

export type Checked = { watch: Watch,
/**
 * Whether the price or the stock has changed. A failed check is no change.
 */
changed: boolean, alerts: Array<Alert>, };

/**
 * Some of a child's standard output.
 */
export type Chunk = { text: string,
/**
 * Where to read from next.
 */
next: number, };

/**
 * OAuth 2 client credentials. The token stays in memory, and is renewed before it expires and when it is refused.
 */
export type ClientCredentials = { tokenUrl: string, clientId: string, clientSecret: KeyRef, scope?: string,
/**
 * Sends the secret in the request's body, for a server that does not take HTTP Basic.
 */
secretInBody?: boolean, };

export type Command = { "type": "submit", query: string, threadId?: string, } | { "type": "cancel", threadId: string, user?: string, } | { "type": "respond", threadId: string, id: string, answer: boolean | string, } | { "type": "threads",
/**
 * Only those with these words in their name, a question or an answer.
 */
words?: string, } | { "type": "rename_thread", threadId: string, title: string, } | { "type": "delete_thread", threadId: string, } | { "type": "export", threadId: string, what: Export, } | { "type": "picture", url: string, } | { "type": "thread", threadId: string, user?: string, } | { "type": "detail", threadId: string, user?: string, seq: number, } | { "type": "report", threadId: string, user?: string, } | { "type": "status" } | { "type": "catalogs" } | { "type": "upload", name: string, offset: number, base64: string, } | { "type": "import", file: Import, } | { "type": "remove_catalog", name: string, } | { "type": "keys" } | { "type": "set_key", name: string, key: string, } | { "type": "unset_key", name: string, } | { "type": "mcp_servers" } | { "type": "add_mcp_server", name: string, server: NewMcpServer, } | { "type": "restart_mcp_server", name: string, } | { "type": "remove_mcp_server", name: string, } | { "type": "begin_sign_in", baseUrl?: SecretUrl, } | { "type": "finish_sign_in" } | { "type": "cancel_sign_in" } | { "type": "check_model", model: ModelSettings, keepKey: boolean, } | { "type": "sources" } | { "type": "change_source", name: string, change: SourceChange, } | { "type": "add_shop", url: string, } | { "type": "check_source", name: string, } | { "type": "spending" } | { "type": "set_budget", budget: Budget, } | { "type": "watches" } | { "type": "add_watch",
/**
 * A link, or a product's words.
 */
subject: string,
/**
 * A price as people write it.
 */
target?: string, } | { "type": "check_watches" } | { "type": "remove_watch", id: number, } | { "type": "preferences" } | { "type": "set_preference", preference: StatedPreference, } | { "type": "forget_preference", id: number, } | { "type": "providers" } | { "type": "local_models" } | { "type": "nearby_servers" } | { "type": "plan_download",
/**
 * As for `errand model install`.
 */
source?: string, } | { "type": "install_model", source?: string, } | { "type": "stop_download" } | { "type": "remove_model", name: string, } | { "type": "settings" } | { "type": "set_model",
/**
 * `null` goes back to search-only mode.
 */
model: ModelSettings | null,
/**
 * Use the present key, which a screen never sees. Refused if the address is another service's.
 */
keepKey: boolean,
/**
 * Put a key that is given as a string in the system's keyring. Otherwise it lasts until Errand stops.
 */
saveKey?: boolean, };

export type CostLine = { kind: LineKind, is: Certainty,
/**
 * On an unknown line, the least that it can be.
 */
amount?: Money, };

/**
 * Where a cost came from. `default` is the cautious price of a remote model that is not known, and `free` an unknown
 * model on this computer.
 */
export type CostSource = "provider" | "settings" | "table" | "default" | "free";

/**
 * Counts since this Errand was opened.
 */
export type Counters = {
/**
 * Requests that found the queue full.
 */
refusals: number, duplicates: number, alreadyRunning: number,
/**
 * By the tier that a task came down to.
 */
tierChanges: { [key in Tier]?: number }, guardHits: { [key in Guard]?: number }, };

/**
 * An ISO 3166-1 country.
 */
export type Country = string;

/**
 * An ISO 4217 currency.
 */
export type Currency = string;

export type DaySpent = {
/**
 * As YYYY-MM-DD, in this computer's time zone.
 */
day: string, usd: Usd, };

/**
 * What a seller says of getting it to the door.
 */
export type Delivery = { from?: Country,
/**
 * The source shows prices in the shopper's currency, so that is no clue to where the seller is.
 */
isLocalized: boolean,
/**
 * Whether the price includes VAT or sales tax.
 */
includesTax?: boolean, rates: Array<ShippingRate>,
/**
 * How to ask the shop's cart for more.
 */
cart?: Cart, };

export type Detail = { "kind": "text", text: string, } | { "kind": "request", body: Record<string, unknown>,
/**
 * False if the model, the prompt or the tools have changed since.
 */
isAsSent: boolean, } | { "kind": "unknown" };

export type Download = { name: string, host: string, bytes: number, doneBytes: number, };

/**
 * Reads of one step run side by side. A write runs alone, after the calls before it.
 */
export type Effect = "read" | "write";

/**
 * The class of a failure. Codes are stable; messages are not.
 */
export type ErrorCode = "AUTH" | "QUOTA" | "RATE_LIMIT" | "BAD_REQUEST" | "CONTEXT_OVERFLOW" | "SERVER" | "TIMEOUT" | "TRANSPORT" | "EMPTY_REPLY" | "BAD_REPLY" | "REPLY_CUT" | "CIRCUIT_OPEN" | "KEYRING_LOCKED" | "KEYRING_UNAVAILABLE" | "ADDRESS_REFUSED" | "INVALID_OPTIONS" | "INVALID_INPUT" | "CANCELLED" | "INTERRUPTED" | "CLOSED" | "QUEUE_FULL" | "THREAD_BUSY" | "STORAGE" | "PROCESS_FAILED" | "MCP_UNAVAILABLE" | "FLEET_UNAVAILABLE" | "INVALID_OUTPUT" | "INTERNAL" | "UNKNOWN_TOOL" | "INVALID_ARGUMENTS" | "TOOL_TOO_COSTLY" | "TOOL_QUOTA_SPENT" | "TOOL_REFUSED" | "APPROVAL_REQUIRED" | "APPROVAL_DENIED" | "TOOL_FAILED" | "TOOL_TIMEOUT" | "TOOL_ABORTED" | "TOOL_ABORTED_BEFORE_DISPATCH" | "TOOL_NOT_STARTED" | "TOOL_OUTCOME_UNKNOWN" | "SPILL_EXPIRED";

/**
 * A failure, as hosts and the journal see it.
 */
export type ErrorInfo = { code: ErrorCode, message: string,
/**
 * Whether the same request may succeed later, unchanged.
 */
retryable: boolean,
/**
 * How long the other side asked us to wait.
 */
retryAfterMs?: number,
/**
 * The underlying errors, outermost first.
 */
cause?: string, };

/**
 * Something that happened in a task.
 */
export type Event = {
/**
 * Rises through the whole thread, from 1.
 */
seq: number,
/**
 * Milliseconds since the Unix epoch.
 */
at: number, threadId: string,
/**
 * The `user` that the task was submitted for.
 */
user?: string,
/**
 * In a sub-task: the call that started it.
 */
parentCallId?: string, } & ({
/** Comes on joining a queue, and on every move. */
"type": "queue_status", pool: Pool,
/**
 * From 1.
 */
position: number,
/**
 * A rough guess.
 */
etaSeconds: number,
/**
 * On joining only.
 */
query?: string, } | { "type": "started", query: string, } | {
/** A local model is being loaded. The last of these has `progress` 1. */
"type": "model_loading",
/**
 * From 0 to 1.
 */
progress: number, } | { "type": "text", delta: string, } | {
/** A model call that gave a reply, or cost money. */
"type": "step", usage?: Usage, ms: number, costUsd: Usd, costSource?: CostSource,
/**
 * Whether `usage` is an estimate, since the provider did not count the whole call.
 */
estimated: boolean, } | { "type": "tier_changed", tier: Tier, remainingUsd: Usd, } | {
/** The model call will be made again, and the step's text so far is void. */
"type": "retry",
/**
 * From 1.
 */
attempt: number, code: ErrorCode, waitMs: number, } | { "type": "reminder", text: string, } | {
/** The history that the model is sent has been shortened. */
"type": "compacted",
/**
 * Estimates of the history that the model is sent.
 */
tokensBefore: number, tokensAfter: number, } | {
/** A guard has stopped or changed a call, a question or a reply. */
"type": "guard", layer: Guard, callId?: string, } | {
/** A write waits for a person. Answer `id` with true or false. The call's own event comes once it is decided. */
"type": "approval", id: string, callId: string, name: string, args: unknown, } | { "type": "question", id: string, callId: string, text: string, options: Array<string>, } | {
/** A call is about to run, or to be refused. */
"type": "tool_call", callId: string, name: string,
/**
 * The parsed arguments, or the model's text if it was not JSON.
 */
args: unknown, } | {
/** Each call gets exactly one. */
"type": "tool_result", callId: string, isError: boolean, code?: ErrorCode, ms: number,
/**
 * The start of what the model reads.
 */
preview: string, } | {
/** It comes exactly once, last, after a failure too. */
"type": "done",
/**
 * Present unless the task failed or was cancelled.
 */
result?: Result, error?: ErrorInfo, });

/**
 * How a child ended. A timeout, a signal and an exit code are told apart, and may come together.
 */
export type Exit = {
/**
 * Absent if a signal ended it.
 */
code?: number,
/**
 * Such as `"SIGTERM"`.
 */
signal?: string, timedOut: boolean,
/**
 * Its last megabyte.
 */
stdout: string,
/**
 * Its last megabyte.
 */
stderr: string,
/**
 * How much earlier output was not kept.
 */
droppedBytes: number, };

export type Export = { "kind": "conversation" } | { "kind": "comparison", seq: number, } | { "kind": "report" };

export type FallbackReason = "budget" | "step_limit" | "time_limit";

export type FleetOptions = { url: SecretUrl,
/**
 * Starts the name of every key, so that fleets can share a Redis. Default `errand:`.
 */
prefix?: string,
/**
 * How long a replica may be out of touch before its tasks are interrupted. Default 10,000, and at least 500.
 */
leaseMs?: number,
/**
 * What `open` would otherwise refuse.
 */
accept?: Array<Risk>, };

/**
 * A `redis://` or `rediss://` address, alone or with options.
 */
export type FleetSettings = SecretUrl | FleetOptions;

/**
 * A guard that stopped or changed a call, a question or a reply.
 */
export type Guard = "allow_list" | "arguments" | "tier" | "quota" | "breaker" | "host" | "approval" | "deadline" | "filter" | "secrets" | "repeats" | "output";

/**
 * The options are those of `errand catalog import`.
 */
export type Import = { path: string, name?: string, currency?: string, decimal?: string, encoding?: string,
/**
 * Without this, a list of the same name is kept, and the import is refused.
 */
replace?: boolean, };

export type Imported = { catalog: CatalogInfo, skipped: number,
/**
 * Why the first few were skipped.
 */
faults: Array<string>, withoutCurrency: number, };

/**
 * How a local model is run.
 */
export type InferSettings = {
/**
 * The path of `errand-infer`. Default: beside the program, where an installer put it, or else on PATH.
 */
command?: string,
/**
 * It is stopped once it has not been used for this long. Default 600,000.
 */
idleMs?: number,
/**
 * Default: the processor's cores.
 */
threads?: number, };

export type InstalledModel = { name: string, bytes: number,
/**
 * False for a download that has not finished.
 */
isWhole: boolean, };

/**
 * Where a key comes from: an environment variable, the system's keyring, OAuth client credentials, or a string that
 * stays in memory.
 */
export type KeyRef = { env: string, } | { keyring: string, } | { oauth: ClientCredentials, } | string;

export type KeyStatus = {
/**
 * A model's, a source's or an MCP server's name. Absent for a key in the keyring that nothing uses.
 */
usedBy?: string, place: KeyRef, isSet: boolean,
/**
 * Why that could not be told.
 */
problem?: ErrorInfo, };

/**
 * A program to start. No shell reads it, so an argument is only ever an argument.
 */
export type Launch = { command: string, args?: Array<string>, cwd?: string,
/**
 * Added to a short list of the host's variables, such as `PATH` and `HOME`. It gets no others.
 */
env?: Record<string, string>,
/**
 * Stops it after this long.
 */
timeoutMs?: number,
/**
 * Runs it in a pseudo-terminal, where all its output is `stdout`.
 */
terminal?: TerminalSize, };

/**
 * What keeps a task from running, waiting or growing forever.
 */
export type Limits = {
/**
 * Model calls in one task, after which it falls back. Default 30.
 */
steps: number,
/**
 * Time for one task, after which it falls back. Default 600,000.
 */
taskMs: number,
/**
 * Time for one tool call, unless the tool sets its own. Default 60,000.
 */
toolMs: number,
/**
 * How long the model's reply may stand still. Default 120,000.
 */
modelIdleMs: number,
/**
 * How long a person has to approve a call. The task's own time stands still meanwhile. Default 600,000.
 */
approvalMs: number,
/**
 * How long a person has to answer a question, after which its first option is assumed. Default 120,000.
 */
questionMs: number,
/**
 * Time for one sub-task, after which it reports what it has. Default 90,000.
 */
subtaskMs: number,
/**
 * Disk for results that were too long to send whole. Default 268,435,456.
 */
spillBytes: number, };

export type LineKind = "item" | "shipping" | "duty" | "fee" | "tax";

export type LiteModel = { name: string, price?: Price, contextTokens?: number, profile?: Profile, };

export type LocalModels = { installed: Array<InstalledModel>,
/**
 * The one that is under way.
 */
download?: Download, };

/**
 * Where to look for offers, and where they are to be sent.
 */
export type MarketSettings = {
/**
 * A country, or a state or province: `GB`, `US-NY`. Without it, tax and most shipping are unknown.
 */
shipTo?: Place,
/**
 * Sent only to eBay, and to the carts that `askCarts` allows.
 */
postalCode?: string,
/**
 * For totals, and for a budget that names none. Default: that of `shipTo`, or else the offers' own.
 */
currency?: Currency,
/**
 * Consent to start a cart at the finalists' shops, with `shipTo` and `postalCode`, to learn their shipping.
 */
askCarts?: boolean,
/**
 * By name. None is on until it is listed here.
 */
sources?: { [key in string]: SourceSettings },
/**
 * Frankfurter's v2 `rates`. It is asked only while a source is on.
 */
ratesUrl?: SecretUrl,
/**
 * An online offer that is older than this is looked up again before it is picked. Default: 3,600,000.
 */
freshMs?: number,
/**
 * How often the desktop app checks each watch. Default: 21,600,000, which is six hours.
 */
watchEveryMs?: number, };

/**
 * How to sign in to an MCP server. With no `clientId`, Errand registers itself.
 */
export type McpOAuth = { clientId?: string, clientSecret?: KeyRef,
/**
 * Signs in as the client itself, with no browser. It needs `clientId` and `clientSecret`.
 */
clientCredentials?: boolean,
/**
 * The address of a client metadata document, for servers that take one as the client's id.
 */
clientMetadataUrl?: string,
/**
 * Default: those that the server asks for.
 */
scopes?: Array<string>,
/**
 * The port of `http://127.0.0.1:PORT/callback`, for a client that is registered with one. Default: any.
 */
redirectPort?: number,
/**
 * Keeps tokens in memory, and not in the keyring, so each start signs in again.
 */
inMemory?: boolean, };

/**
 * An MCP server: a `command` to start, or a `url` to call.
 */
export type McpServer = { command?: string, args?: Array<string>, cwd?: string,
/**
 * Added to a short list of the host's variables, such as `PATH` and `HOME`. It gets no others.
 */
env?: { [key in string]: KeyRef }, url?: SecretUrl,
/**
 * For `Authorization`, a value with no scheme is sent as a bearer token.
 */
headers?: { [key in string]: KeyRef }, oauth?: McpOAuth,
/**
 * The server's own names for its tools that only read. The rest are writes, whatever the server says of them.
 */
reads?: Array<string>,
/**
 * Its own names for the writes that need nobody's approval.
 */
unattended?: Array<string>,
/**
 * Answers a form that the server wants the user to fill in with the form's defaults. Otherwise it is declined.
 */
acceptDefaults?: boolean, };

export type McpStatus = { name: string, tools: Array<string>, problem?: ErrorInfo, };

/**
 * A model, named by its `provider`, its `baseUrl` or both.
 */
export type ModelSettings = {
/**
 * A preset: `openai`, `anthropic`, `gemini`, `deepseek`, `qwen`, `openrouter`, `ollama`, `lmstudio`, `llamacpp` or
 * `vllm`. With `local`, Errand runs the model itself.
 */
provider?: string,
/**
 * The API's root, such as `http://127.0.0.1:8080/v1`. Default: the provider's.
 */
baseUrl?: SecretUrl,
/**
 * For `local`: a GGUF file, or an installed model.
 */
name: string,
/**
 * Default: the provider's usual environment variable, at the provider's own address only.
 */
apiKey?: KeyRef,
/**
 * Default: the provider's, or `chat`.
 */
api?: Api,
/**
 * Default: from the built-in price table.
 */
price?: Price,
/**
 * The model's context window. Compaction starts at 80% of it. Default 128,000.
 */
contextTokens?: number,
/**
 * A cheaper model at the same address, used from the lite tier on. It inherits `profile` and `contextTokens`.
 */
lite?: LiteModel,
/**
 * Overrides the preset.
 */
profile?: Profile, };

/**
 * An exact amount of money.
 */
export type Money = {
/**
 * A decimal, such as `"10.50"`.
 */
amount: string,
/**
 * ISO 4217. Absent if the source did not say.
 */
currency?: string, };

export type NearbyServer = { title: string,
/**
 * Each is ready to be set.
 */
models: Array<ModelSettings>, };

export type NewMcpServer = {
/**
 * A program, or an http or https address.
 */
place: string, args: Array<string>,
/**
 * It goes to the keyring. An address gets it as a bearer token, and a program in `variable`.
 */
key?: string, variable?: string, };

/**
 * One seller's terms for one product.
 */
export type Offer = {
/**
 * The source's own id for the product.
 */
sourceId: string,
/**
 * The same for every seller of the same product.
 */
product: string, title: string,
/**
 * Its size, colour, count and the like, where the title does not show them.
 */
variant?: string, brand?: string, seller: string, url?: string, imageUrl?: string,
/**
 * Absent if unknown; never 0.
 */
price?: Money,
/**
 * The price is the low end of a range.
 */
priceIsFrom: boolean,
/**
 * The price is paid at a till in Hong Kong, so there is no delivery to add there.
 */
priceIsInStore: boolean,
/**
 * Absent if the pack's size is unknown.
 */
unitPrice?: UnitPrice, stock: Stock,
/**
 * As the shop wrote it. Absent if new or not stated.
 */
condition?: string,
/**
 * As the shop wrote it. It is not taken off the price.
 */
promotion?: string,
/**
 * What the shop requires to be shown with it, such as an allergen.
 */
warning?: string, rating?: Rating,
/**
 * Absent if the source says nothing of it.
 */
delivery?: Delivery,
/**
 * From the made-up sample shop.
 */
sample: boolean,
/**
 * The name of the catalogue or source that it came from, or `page`.
 */
source: string,
/**
 * The day that it was imported or looked up, as YYYY-MM-DD.
 */
date: string, };

export type OtherSeller = { seller: string, url?: string, stock: Stock, total?: Money, totalIs: TotalIs, };

export type Outcome = "answered" | "fallback";

export type Per = "kg" | "l" | "item";

/**
 * An offer in an answer.
 */
export type Pick = {
/**
 * In the question's language.
 */
reason: string,
/**
 * Whether the listing holds an instruction for an assistant. The model was not shown that part.
 */
addressedAssistant: boolean,
/**
 * Up to 5 more offers of the same product that fit, cheapest first.
 */
otherSellers: Array<OtherSeller>,
/**
 * The source's own id for the product.
 */
sourceId: string,
/**
 * The same for every seller of the same product.
 */
product: string, title: string,
/**
 * Its size, colour, count and the like, where the title does not show them.
 */
variant?: string, brand?: string, seller: string, url?: string, imageUrl?: string,
/**
 * Absent if unknown; never 0.
 */
price?: Money,
/**
 * The price is the low end of a range.
 */
priceIsFrom: boolean,
/**
 * The price is paid at a till in Hong Kong, so there is no delivery to add there.
 */
priceIsInStore: boolean,
/**
 * Absent if the pack's size is unknown.
 */
unitPrice?: UnitPrice, stock: Stock,
/**
 * As the shop wrote it. Absent if new or not stated.
 */
condition?: string,
/**
 * As the shop wrote it. It is not taken off the price.
 */
promotion?: string,
/**
 * What the shop requires to be shown with it, such as an allergen.
 */
warning?: string, rating?: Rating,
/**
 * Absent if the source says nothing of it.
 */
delivery?: Delivery,
/**
 * From the made-up sample shop.
 */
sample: boolean,
/**
 * The name of the catalogue or source that it came from, or `page`.
 */
source: string,
/**
 * The day that it was imported or looked up, as YYYY-MM-DD.
 */
date: string,
/**
 * What it costs in all. Absent if the price is unknown.
 */
total?: Money, totalIs: TotalIs,
/**
 * They add up to the total. What is not due, or is in the price, has no line.
 */
lines: Array<CostLine>,
/**
 * The day of the reference rate, if the price was converted.
 */
rateDate?: string, };

/**
 * A country, and perhaps a state or province of it: `GB`, `US-NY`.
 */
export type Place = string;

export type Pool = "normal" | "heavy";

export type PoolStatus = {
/**
 * It may be over `capacity` for a while, since nothing is stopped when a pool shrinks.
 */
active: number, waiting: number, capacity: number, };

export type Pools = { normal: PoolStatus, heavy: PoolStatus, };

export type Preference = { id: number,
/**
 * It was refused in one request, not for good. It only moves offers down, and only those of that kind of product.
 */
inferred: boolean, kind: PreferenceKind, value: string,
/**
 * The kind of product that a size, or an inferred dislike, is for.
 */
about?: string, };

export type PreferenceKind = "country" | "currency" | "size" | "dislike";

/**
 * US dollars for a million tokens.
 */
export type Price = { input: Usd,
/**
 * Reasoning tokens too.
 */
output: Usd,
/**
 * Default: `input`.
 */
cacheRead?: Usd,
/**
 * Default: 1.25 times `input`.
 */
cacheWrite?: Usd, };

export type PricePoint = { at: string, price?: Money, stock: Stock, };

export type ProcessStatus = { pid: number,
/**
 * The program's name and its arguments, with secrets redacted.
 */
command: string,
/**
 * Milliseconds since the Unix epoch.
 */
startedAt: number, };

/**
 * How a model is asked. A field that is given replaces the preset's.
 */
export type Profile = {
/**
 * Fields to add to every request, such as `temperature`. They are merged with the preset's; `null` removes one.
 */
body?: Record<string, unknown>,
/**
 * Fields that turn reasoning down, lowest first. The first set that the provider accepts is used.
 */
lowReasoning?: Array<Record<string, unknown>>,
/**
 * The longest reply to ask for. Default 8,192, and none for a free model whose format allows that.
 */
maxOutputTokens?: number,
/**
 * The window, where `model.contextTokens` is not given.
 */
contextTokens?: number,
/**
 * Gives the model a short prompt and few tools, and holds each reply to a schema. Default: for `local`, and at
 * your own server for a model whose name gives a size of up to 4B.
 */
small?: boolean,
/**
 * How many requests the server answers at once, if that is fewer than the pools would send.
 */
slots?: number,
/**
 * The Chat Completions field that limits output tokens.
 */
limitField?: string,
/**
 * A field that limits thinking, where `limitField` does not. Each then gets half of the limit.
 */
thinkingLimitField?: string,
/**
 * How many tokens the model may run past its limit.
 */
limitSlack?: number,
/**
 * Input tokens that the provider adds to a request, such as its own instructions for tools.
 */
hiddenTokens?: number,
/**
 * A field that takes a key for the thread, so that its requests meet the same cache.
 */
threadField?: string,
/**
 * A Chat Completions field that every assistant message must have, even with no reasoning in it.
 */
reasoningField?: string,
/**
 * The `extra_content` for a Chat Completions call that this model did not sign.
 */
unsignedCall?: unknown, };

/**
 * A provider that has a preset.
 */
export type ProviderInfo = { id: string, title: string, baseUrl: string,
/**
 * Where its key is read from when none is given.
 */
keyEnv?: string,
/**
 * A model to start with.
 */
suggested?: string, };

/**
 * How many tasks run at once, and how many may wait.
 */
export type Queue = {
/**
 * Slots in the normal pool. Default 5.
 */
normal: number,
/**
 * Slots in the heavy pool. Default 3.
 */
heavy: number,
/**
 * Tasks that may wait for each pool. Default 8.
 */
depth: number,
/**
 * A thread that already has this many turns is heavy. Default 8.
 */
heavyAfterTurns: number, };

/**
 * The product's, never the seller's.
 */
export type Rating = {
/**
 * Out of 5.
 */
stars: number, count?: number, };

/**
 * Keys are always redacted.
 */
export type Redact = {
/**
 * Whether to take internal addresses and absolute paths out of what is shown. Default: only with `shopping`.
 */
internal?: boolean, };

/**
 * What each command answers.
 */
export type Replies = { submit: Submitted,
/**
 * Whether a task was running.
 */
cancel: boolean, respond: null,
/**
 * The latest 200, newest first.
 */
threads: Array<ThreadSummary>, thread: ThreadView, detail: Detail,
/**
 * The incident report, as Markdown.
 */
report: string, rename_thread: null, delete_thread: null,
/**
 * The file's path.
 */
export: string,
/**
 * A `data:` address.
 */
picture: string,
/**
 * With none, and no source on, searches use the sample shop.
 */
catalogs: Array<CatalogInfo>,
/**
 * The path to import.
 */
upload: string, import: Imported, remove_catalog: null, keys: Array<KeyStatus>, set_key: null,
/**
 * Whether it was there.
 */
unset_key: boolean,
/**
 * Without those that are still starting.
 */
mcp_servers: Array<McpStatus>, add_mcp_server: null, restart_mcp_server: null, remove_mcp_server: null,
/**
 * The page to open.
 */
begin_sign_in: string,
/**
 * Comes once the user has signed in.
 */
finish_sign_in: KeyRef, cancel_sign_in: null, check_model: null, sources: Array<SourceInfo>, change_source: null,
/**
 * Its name.
 */
add_shop: string,
/**
 * How many offers a trial search found.
 */
check_source: number,
/**
 * The latest 30 days with any, newest first.
 */
spending: Array<DaySpent>, set_budget: null, watches: Array<Watch>, add_watch: Watch, check_watches: Array<Checked>, remove_watch: null, preferences: Array<Preference>, set_preference: Preference, forget_preference: null, status: Vitals, providers: Array<ProviderInfo>, local_models: LocalModels, nearby_servers: Array<NearbyServer>, plan_download: Download, install_model: null, stop_download: null,
/**
 * Whether it was in use.
 */
remove_model: boolean, settings: Settings, set_model: Settings, };

/**
 * A question for the agent.
 */
export type Request = { query: string,
/**
 * The thread to continue or start. Absent: a new thread.
 */
threadId?: string,
/**
 * Whose thread it is, and whose daily budget pays. Two users' threads never meet, even under one `threadId`.
 */
user?: string,
/**
 * Overrides the budget, for this task.
 */
budget?: TaskBudget,
/**
 * A JSON Schema that the answer must fit. It is then the result's `output`.
 */
output?: Record<string, unknown>,
/**
 * Someone will follow the task, so a question or an approval waits even while nobody is reading its events.
 */
attended?: boolean, };

/**
 * A task's answer.
 */
export type Result = { outcome: Outcome,
/**
 * Why it fell back.
 */
reason?: FallbackReason, text: string,
/**
 * Best first. Empty without the shopping toolkit.
 */
picks: Array<Pick>,
/**
 * With a request's `output`: the answer as a value that fits it. A fallback has none.
 */
output?: unknown,
/**
 * The tier that it ended in.
 */
tier: Tier, costUsd: Usd,
/**
 * Whether any of the cost rests on estimated tokens, or on the cautious price of an unknown model.
 */
costIsEstimate: boolean, threadId: string, };

export type Risk = "eviction" | "no_append_only";

/**
 * An address. Its password and its query are never shown.
 */
export type SecretUrl = string;

/**
 * The settings in force. When they are shown, each secret is replaced with `[redacted]`.
 */
export type Settings = {
/**
 * Holds the journal and the catalogues. It is created if it is missing.
 */
dataDir: string,
/**
 * Absent, with `shopping`: search-only mode.
 */
model?: ModelSettings,
/**
 * With the `local` provider.
 */
infer?: InferSettings,
/**
 * Instructions for the model.
 */
system?: string,
/**
 * Adds the shopping toolkit. Off by default.
 */
shopping: boolean,
/**
 * With `shopping`: the sources that are on, and where the shopper is.
 */
market?: MarketSettings, limits: Limits, budget: Budget, queue: Queue,
/**
 * A Redis through which several processes share their slots, threads, breakers and spending.
 */
fleet?: FleetSettings,
/**
 * MCP servers, by name. Their tools are called `name__tool`.
 */
mcp?: { [key in string]: McpServer }, redact?: Redact,
/**
 * `false` lets planted instructions in tool results through, to test what holds without the filter.
 */
filter?: boolean,
/**
 * Hosts beyond this computer that may be sent a key over plain HTTP.
 */
allowHttp?: Array<string>,
/**
 * Private hosts that an address from a stranger, such as an MCP server's sign-in service, may lead to.
 */
allowPrivate?: Array<string>,
/**
 * PEM certificates to trust beside the system's own, such as a company's.
 */
caFile?: string, };

export type ShippingRate = {
/**
 * Absent if the seller does not say where it holds.
 */
to?: Place, price: Money, isEstimate: boolean,
/**
 * What the shop's cart adds for that address.
 */
tax?: Money, fee?: Money, };

/**
 * What is left out stays as it is.
 */
export type SourceChange = { enabled: boolean, url?: string,
/**
 * A key that is given as a string goes to the keyring.
 */
apiKey?: KeyRef, clientId?: string, };

export type SourceInfo = { name: string, kind: SourceKind, enabled: boolean,
/**
 * With any secret in it redacted.
 */
url?: string, about: string,
/**
 * What leaves this computer.
 */
sends: string, };

export type SourceKind = "shopify" | "pricewatch" | "ebay" | "serpapi" | "tavily" | "searxng" | "ucp" | "woocommerce";

export type SourceSettings = {
/**
 * Default: the source's name.
 */
kind?: SourceKind,
/**
 * Default: true.
 */
enabled?: boolean,
/**
 * Needed for a shop, and for SearXNG.
 */
url?: SecretUrl,
/**
 * For eBay, the client secret.
 */
apiKey?: KeyRef,
/**
 * eBay's.
 */
clientId?: string,
/**
 * eBay's, such as `EBAY_GB`. Default: by `shipTo`.
 */
marketplace?: string,
/**
 * The agent profile that a UCP service is pointed to. Default: Shopify's public one.
 */
profileUrl?: SecretUrl,
/**
 * For a whole search. Default: 8,000, and 15,000 for Price Watch, SerpApi and web search.
 */
timeoutMs?: number,
/**
 * The least time between the starts of two searches. Default: 200.
 */
intervalMs?: number,
/**
 * For one reply. Default: 16 MB.
 */
maxBytes?: number, };

/**
 * A preference, as it is set.
 */
export type StatedPreference = { kind: PreferenceKind, value: string,
/**
 * The kind of product that a size, or an inferred dislike, is for.
 */
about?: string, };

export type Status = { pools: Pools,
/**
 * Those that run or wait in this process, in the order that they came.
 */
tasks: Array<TaskStatus>, counters: Counters,
/**
 * By every user, and every process that shares the data folder or the fleet.
 */
spentTodayUsd: Usd,
/**
 * Where the model's price comes from, when its provider reports no cost.
 */
priceSource?: CostSource, };

export type Stock = "in_stock" | "out_of_stock" | "preorder" | "unknown";

export type Submitted = { threadId: string, admission: Admission, };

export type TaskBudget = { taskUsd?: Usd, dayUsd?: Usd, };

export type TaskState = "queued" | "running";

export type TaskStatus = { threadId: string, user?: string,
/**
 * The start of its question.
 */
title: string, state: TaskState,
/**
 * These two are known only in the task's own process.
 */
pool?: Pool, position?: number,
/**
 * The model call that it is making, or whose tools it is running, from 1. It is 0 in the queue.
 */
step: number, tier: Tier, costUsd: Usd,
/**
 * The name of its oldest tool call that has no result yet.
 */
currentCall?: string, };

export type TerminalSize = { columns: number, rows: number, };

export type ThreadSummary = { id: string, user?: string,
/**
 * The start of its first question, unless it has been renamed.
 */
title: string,
/**
 * When it was last asked something, in milliseconds since the Unix epoch.
 */
updatedAt: number, };

/**
 * A thread as the events that made it.
 */
export type ThreadView = { events: Array<Event>,
/**
 * False with no `done` at the end means that its last task was interrupted, or runs in another process.
 */
running: boolean, };

/**
 * How thrifty a task is, by the share of its budget that is left. It only goes down.
 */
export type Tier = "main" | "lite" | "minimal" | "fallback";

/**
 * A call that is about to run.
 */
export type ToolCall = { name: string,
/**
 * They fit the tool's schema.
 */
args: Record<string, unknown>, effect: Effect, callId: string, threadId: string, user?: string, };

/**
 * All of a tool but its code.
 */
export type ToolDefinition = {
/**
 * 1 to 64 letters, digits, `_` or `-`.
 */
name: string, description: string,
/**
 * A JSON Schema. Arguments that do not fit it never reach the tool.
 */
parameters: Record<string, unknown>, effect: Effect,
/**
 * Whether to refuse it once the task's budget is nearly spent. Default false.
 */
costly?: boolean,
/**
 * Whether its output is the host's own, so that it is not filtered and does not count as outside text.
 */
trusted?: boolean,
/**
 * Lets a write run with nobody's approval, even once its thread has read outside text.
 */
unattended?: boolean,
/**
 * Overrides `limits.toolMs`.
 */
timeoutMs?: number, };

/**
 * `at_least`: a part of the cost, such as delivery, is unknown.
 */
export type TotalIs = "quoted" | "estimated" | "at_least";

export type UnitPrice = { price: Money, per: Per, };

/**
 * The tokens of one model call, as the provider reported them.
 */
export type Usage = {
/**
 * Tokens read from the cache, and written to it, included.
 */
inputTokens: number, cachedTokens: number, cacheWriteTokens?: number,
/**
 * Reasoning included.
 */
outputTokens: number, reasoningTokens?: number, };

/**
 * US dollars.
 */
export type Usd = number;

/**
 * All that is going on, for the inspector.
 */
export type Vitals = { breakers: Array<BreakerStatus>,
/**
 * Those of every Errand in this process.
 */
processes: Array<ProcessStatus>, pools: Pools,
/**
 * Those that run or wait in this process, in the order that they came.
 */
tasks: Array<TaskStatus>, counters: Counters,
/**
 * By every user, and every process that shares the data folder or the fleet.
 */
spentTodayUsd: Usd,
/**
 * Where the model's price comes from, when its provider reports no cost.
 */
priceSource?: CostSource, };

export type Watch = { id: number,
/**
 * A link, or the words that found the product.
 */
subject: string,
/**
 * For the item alone, before shipping and tax.
 */
target?: Money,
/**
 * The best offer at the last check that worked.
 */
offer: Offer, checkedAt: string,
/**
 * Why the last check failed, if it did.
 */
failure?: ErrorInfo,
/**
 * The target has been announced, and the price has not been above it since.
 */
isAtTarget: boolean,
/**
 * It was sold out when its stock was last known.
 */
awaitsRestock: boolean,
/**
 * Each change of price or stock, oldest first.
 */
history: Array<PricePoint>, };
