import { useState } from 'react';
import { useLocation } from 'wouter';
import { describePrompt, type PromptSummary } from '../../src/frontends/views/files/going-back.js';
import { Empty, Loaded } from '../components/feedback.js';
import type { LiveSession } from '../data/use-live-session.js';
import { useResource } from '../data/use-resource.js';
import { Choices } from './choices.js';
import { Redo } from './redo.js';
import { UndoPlan } from './undo-plan.js';

interface UndoProps {
  session: LiveSession;
  seq?: number;
  /** Called when the user is through and stays in this session. By default the chat is shown. */
  onLeave?(): void;
}

/** The view in which the user picks a prompt to go back to. At first it is the one whose turn has the event `seq`. */
export function Undo({ session, seq = Infinity, onLeave }: UndoProps) {
  const { apiPath, href, presence } = session;
  const [, navigate] = useLocation();
  const leave = onLeave ?? (() => navigate(href));
  const isAtWork = presence?.holder === 'this' && presence.canStop;
  const resource = useResource<PromptSummary[]>(`${apiPath}/prompts`, isAtWork);
  const [picked, setPicked] = useState<number>();

  return (
    <Loaded from={resource}>
      {(prompts) => {
        const prompt = prompts.find((one) => (picked ? one.seq === picked : one.before < seq)) ?? prompts[0];
        if (!prompt) {
          return (
            <div className="page undo">
              <Redo session={session} onLeave={leave} />
              <Empty title="There is no prompt to go back to yet" />
            </div>
          );
        }

        const options = prompts.map((one) => ({
          value: one.seq,
          name: one.title,
          hint: describePrompt(one, Date.now()),
        }));
        return (
          <div className="page undo">
            <Redo session={session} onLeave={leave} />
            <Choices takesFocus legend="Go back to before" options={options} value={prompt.seq} onChange={setPicked} />
            <UndoPlan key={`${prompt.seq} ${isAtWork}`} session={session} prompt={prompt.seq} onLeave={leave} />
          </div>
        );
      }}
    </Loaded>
  );
}
