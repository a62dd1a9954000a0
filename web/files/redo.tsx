import { useLocation } from 'wouter';
import { ErrorMessage } from '../components/feedback.js';
import { post } from '../data/api.js';
import { useAction } from '../data/use-action.js';
import type { LiveSession } from '../data/use-live-session.js';
import { useResource } from '../data/use-resource.js';

/** Offers to take back the last undo, if there is one. */
export function Redo({ session: { id, apiPath }, onLeave }: { session: LiveSession; onLeave(): void }) {
  const [, navigate] = useLocation();
  const action = useAction();
  const { value } = useResource<{ isPossible: boolean }>(`${apiPath}/redo`);
  if (!value?.isPossible) return null;

  async function redo(): Promise<void> {
    const { session } = await post<{ session: string }>(`${apiPath}/redo`);
    if (session === id) onLeave();
    else navigate(`/s/${session}`);
  }

  return (
    <div>
      <button type="button" disabled={action.isPending} onClick={() => action.run(redo)}>
        Take back the last undo
      </button>
      <ErrorMessage text={action.error} />
    </div>
  );
}
