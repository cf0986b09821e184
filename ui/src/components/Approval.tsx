import { ShieldQuestion } from "lucide-react";
import { type ReactElement, useState } from "react";
import { fill, t } from "../strings";
import { messageOf, send } from "../transport";
import type { Turn } from "../turns";

export function Approval({ threadId, id, name, args }: NonNullable<Turn["approval"]>): ReactElement {
  const [problem, setProblem] = useState<string>();
  const respond = (answer: boolean): void => {
    send({ type: "respond", threadId, id, answer }).catch((thrown) => setProblem(messageOf(thrown)));
  };
  return (
    <div className="approval" role="alert">
      <p>
        <ShieldQuestion />
        {fill(t.approve, { name })}
      </p>
      <pre>{JSON.stringify(args, null, 2)}</pre>
      {problem && <p className="problem">{problem}</p>}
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
