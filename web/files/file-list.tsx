import type { PlanSection } from '../../src/frontends/views/files/going-back.js';
import { escapeControls } from '../../src/frontends/views/text.js';
import { PlainText } from '../components/text.js';

const CLASSES: Record<PlanSection['kind'], string> = { plain: '', notice: 'quiet', warning: 'note', error: 'problem' };

/** Shows a sentence, and the files that it is about. Conflicts are never folded away. */
export function FileList({ kind, text, files = [] }: PlanSection) {
  return (
    <div className={`file-list ${CLASSES[kind]}`}>
      <p>{escapeControls(text)}</p>
      {files.length > 0 && <PlainText text={files.join('\n')} lines={kind === 'error' ? files.length : undefined} />}
    </div>
  );
}
