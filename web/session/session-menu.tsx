import { useState } from 'react';
import { useLocation } from 'wouter';
import type { Presence } from '../../src/frontends/views/chat/live.js';
import { Dialog } from '../components/dialog.js';
import { Menu, type MenuItem } from '../components/menu.js';
import { get, post, query } from '../data/api.js';
import type { Action } from '../data/use-action.js';

const EXTENSIONS = { markdown: 'md', jsonl: 'jsonl' };
/** A browser reads a download's address some time after the click. */
const DOWNLOAD_KEPT_MS = 60_000;

interface MenuProps {
  apiPath: string;
  presence: Presence;
  /** The page shows this action's error. */
  action: Action;
  /** The entries that come before the menu's own. */
  firstItems: MenuItem[];
}

/** The menu with which a session is renamed, exported or deleted. */
export function SessionMenu({ apiPath, presence, action, firstItems }: MenuProps) {
  const [dialog, setDialog] = useState<'rename' | 'delete'>();
  const dialogProps = { apiPath, presence, onClose: () => setDialog(undefined) };

  const exportAs = (format: keyof typeof EXTENSIONS) =>
    action.run(async () => {
      const text = await get<string>(`${apiPath}/export${query({ format })}`);
      download(`verbatim-${presence.id}.${EXTENSIONS[format]}`, text);
    });

  const items = [
    ...firstItems,
    { name: 'Rename…', run: () => setDialog('rename') },
    { name: 'Export the transcript (Markdown)', run: () => exportAs('markdown') },
    { name: 'Export the log (JSON Lines)', run: () => exportAs('jsonl') },
    { name: 'Delete…', isDestructive: true, run: () => setDialog('delete') },
  ];
  return (
    <>
      <Menu label="More actions" items={items} />
      {dialog === 'rename' && <RenameDialog {...dialogProps} />}
      {dialog === 'delete' && <DeleteDialog {...dialogProps} />}
    </>
  );
}

function download(name: string, text: string): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([text]));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_KEPT_MS);
}

interface SessionDialogProps {
  apiPath: string;
  presence: Presence;
  onClose(): void;
}

function RenameDialog({ apiPath, presence, onClose }: SessionDialogProps) {
  const rename = (fields: FormData) => post(`${apiPath}/rename`, { title: fields.get('title') });
  return (
    <Dialog title="Rename the session" confirm="Rename" onConfirm={rename} onClose={onClose}>
      <input
        name="title"
        aria-label="Title"
        required
        autoComplete="off"
        defaultValue={presence.title}
        onFocus={({ target }) => target.select()}
      />
    </Dialog>
  );
}

function DeleteDialog({ apiPath, presence, onClose }: SessionDialogProps) {
  const [, navigate] = useLocation();

  async function remove(): Promise<void> {
    await post(`${apiPath}/remove`);
    navigate(presence.parent ? `/s/${presence.parent}` : '/', { replace: true });
  }

  return (
    <Dialog title="Delete this session?" confirm="Delete" isDestructive onConfirm={remove} onClose={onClose}>
      <p>
        <b>{presence.title || 'Untitled'}</b>
      </p>
      <p>
        Its log and those of its agents are deleted for good. Its forks stay, and so do the files in its workspace.
        {presence.canStop && ' What it is doing now is stopped.'}
      </p>
    </Dialog>
  );
}
