/** What a hook or a context source knows of the session that it runs in. A tree's sessions share their plugins. */
export interface HookSession {
  id: string;
  /** The id of the tree's top session, which is `id` unless this is a child. */
  root: string;
  /** The name of the named agent that the session is. */
  agent?: string;
  /** Whether nothing may be changed, as in plan mode. */
  isPlanning: boolean;
  /** Whether the model has been shown anything yet. */
  hasHistory: boolean;
  /** @internal Changes whenever the history is shortened, as by a compaction. */
  historyRevision: number;
  /** Logs a warning for the user. The model does not see it. */
  warn(text: string): void;
}
