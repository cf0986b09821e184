import { MessageCircleQuestion } from "lucide-react";
import { type FormEvent, type ReactElement, useState } from "react";
import { t } from "../strings";
import { send } from "../transport";
import type { Turn } from "../turns";
import { useAction } from "../useAction";
import { Problem } from "./Status";

const MAX_ANSWER_CHARS = 1000;

export function Question({ threadId, id, text, options }: NonNullable<Turn["question"]>): ReactElement {
  const [own, setOwn] = useState("");
  const { problem, run } = useAction();
  const respond = (answer: string): unknown => run(send({ type: "respond", threadId, id, answer }));
  const onSubmit = (event: FormEvent): void => {
    event.preventDefault();
    respond(own);
  };
  return (
    <div className="question" role="alert">
      <p>
        <MessageCircleQuestion />
        {text}
      </p>
      <div className="options">
        {[...new Set(options)].map((option) => (
          <button key={option} type="button" onClick={() => respond(option)}>
            {option}
          </button>
        ))}
      </div>
      <form onSubmit={onSubmit}>
        <input
          aria-label={t.ownAnswer}
          placeholder={t.ownAnswer}
          maxLength={MAX_ANSWER_CHARS}
          value={own}
          onChange={(event) => setOwn(event.target.value)}
        />
        <button type="submit" className="primary" disabled={own.trim() === ""}>
          {t.answer}
        </button>
      </form>
      <Problem text={problem} />
    </div>
  );
}
