import { ShieldQuestion } from "lucide-react";
import type { ReactElement } from "react";
import { fill, t } from "../strings";
import { send } from "../transport";
import type { Turn } from "../turns";
import { useAction } from "../useAction";
import { Problem } from "./Status";

export function Approval({ threadId, id, name, args }: NonNullable<Turn["approval"]>): ReactElement {
  const { problem, run } = useAction();
  const respond = (answer: boolean): unknown => run(send({ type: "respond", threadId, id, answer }));
  return (
    <div className="approval" role="alert">
      <p>
        <ShieldQuestion />
        {fill(t.approve, { name })}
      </p>
      <pre>{JSON.stringify(args, null, 2)}</pre>
      <Problem text={problem} />
      <footer>
        <button type="button" name="deny" onClick={() => respond(false)}>
          {t.deny}
        </button>
        <button type="button" name="allow" className="primary" onClick={() => respond(true)}>
          {t.allow}
        </button>
      </footer>
    </div>
  );
}
