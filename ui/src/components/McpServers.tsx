import { type ReactElement, type SubmitEvent, useEffect, useState } from "react";
import { fieldsOf } from "../form";
import type { McpServer } from "../protocol";
import { fill, t } from "../strings";
import { messageOf, send } from "../transport";
import { useListing } from "../useAction";
import { RemoveButton } from "./RemoveButton";
import { Problem } from "./Status";

const POLL_MS = 500;

interface Props {
  servers: Record<string, McpServer | undefined>;
  onChanged(): void;
}

export function McpServers({ servers, onChanged }: Props): ReactElement {
  const [statuses, { isBusy, problem, run }, reread] = useListing("mcp_servers");
  const [isAddress, setIsAddress] = useState(false);
  const isStarting = statuses !== undefined && statuses.length < Object.keys(servers).length;
  useEffect(() => {
    const timer = isStarting ? setInterval(reread, POLL_MS) : undefined;
    return () => clearInterval(timer);
  }, [isStarting, reread]);
  const add = async (event: SubmitEvent<HTMLFormElement>): Promise<void> => {
    const [form, field] = [event.currentTarget, fieldsOf(event)];
    const args = (field("args") ?? "").split("\n").flatMap((line) => line.trim() || []);
    const server = { place: field("place") ?? "", args, key: field("key"), variable: field("variable") };
    if (await run(send({ type: "add_mcp_server", name: field("name") ?? "", server }).then(onChanged))) form.reset();
  };

  return (
    <div className="page">
      <p className="hint">{t.mcpDetail}</p>
      {Object.entries(servers).map(([name, { url, command, args = [] } = {}]) => {
        const status = statuses?.find((it) => it.name === name);
        return (
          <section className="shop server" key={name}>
            <div className="line">
              <h3>
                {name}
                <small>{url ?? [command, ...args].join(" ")}</small>
              </h3>
              {!status?.problem && (
                <span className={`badge ${status ? "in_stock" : ""}`} title={status?.tools.join("\n")}>
                  {status ? fill(t.toolCount, { count: status.tools.length }) : t.starting}
                </span>
              )}
              {status?.problem && (
                <button
                  type="button"
                  disabled={isBusy}
                  onClick={() => run(send({ type: "restart_mcp_server", name }).catch(() => {}))}
                >
                  {t.tryAgain}
                </button>
              )}
              <RemoveButton
                what={name}
                onRemove={() => run(send({ type: "remove_mcp_server", name }).then(onChanged))}
              />
            </div>
            <Problem text={status?.problem && messageOf(status.problem)} />
          </section>
        );
      })}
      <form autoComplete="off" spellCheck={false} onSubmit={add} onReset={() => setIsAddress(false)}>
        <div className="fields">
          <label>
            {t.serverName}
            <input name="name" required placeholder="notes" />
          </label>
          <label>
            {t.serverPlace}
            <input
              name="place"
              required
              placeholder="npx"
              onChange={(event) => setIsAddress(/^\s*https?:/.test(event.target.value))}
            />
          </label>
          <label className="wide" hidden={isAddress}>
            {t.serverArgs}
            <textarea name="args" rows={2} />
          </label>
          <label>
            {t.serverKey}
            <input name="key" type="password" />
          </label>
          <label hidden={isAddress}>
            {t.keyVariable}
            <input name="variable" placeholder="API_KEY" />
          </label>
        </div>
        <Problem text={problem} />
        <footer>
          <button type="submit" className="primary" disabled={isBusy}>
            {isBusy ? t.checking : t.add}
          </button>
        </footer>
      </form>
    </div>
  );
}
