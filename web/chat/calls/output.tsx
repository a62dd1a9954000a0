import { use, useMemo, useState } from 'react';
import { counted } from '../../../src/events/texts.js';
import { type OutputLine, styleOutput } from '../../../src/frontends/views/calls/terminal-output.js';
import { formatCount } from '../../../src/frontends/views/layout.js';
import { MoreButton } from '../../components/controls.js';
import { ErrorMessage } from '../../components/feedback.js';
import { urlWithToken } from '../../data/api.js';
import { useResource } from '../../data/use-resource.js';
import { LiveContext } from './live-context.js';

const FOLDED_LINES = 12;
/** More than this would make the page slow. The whole output is then a link away. */
const MAX_SHOWN_CHARACTERS = 500_000;

/** Shows what a running command has written so far. `id` is that of its call. */
export function RunningOutput({ id }: { id: string }) {
  const text = use(LiveContext).outputs?.[id];
  return text ? <Output text={text} /> : null;
}

/**
 * Shows a command's output as a terminal would. Folded, it shows the end, where an error is.
 * `wholePath` is the API path of the whole output, if `text` is only the part that the model was shown.
 */
export function Output({ text, wholePath }: { text: string; wholePath?: string }) {
  const [isOpen, setOpen] = useState(false);
  const whole = useResource<string>(isOpen ? wholePath : undefined);
  const shown = whole.value ?? text;
  const lines = useMemo(() => styleOutput(shown.slice(-MAX_SHOWN_CHARACTERS).trimEnd()), [shown]);
  const hidden = lines.length - FOLDED_LINES;
  const unfoldLabel = wholePath ? 'Show the whole output' : `Show ${counted(hidden, 'earlier line')}`;

  return (
    <>
      {(hidden > 0 || wholePath) && (
        <MoreButton onClick={() => setOpen(!isOpen)}>{isOpen ? 'Show only the end' : unfoldLabel}</MoreButton>
      )}
      <ErrorMessage text={whole.error} />
      {wholePath && shown.length > MAX_SHOWN_CHARACTERS && (
        <a href={urlWithToken(wholePath)} download="output.txt">
          This is the end. Download all {formatCount(shown.length)} characters
        </a>
      )}
      <pre className="output">{(isOpen ? lines : lines.slice(-FOLDED_LINES)).map(renderLine)}</pre>
    </>
  );
}

function renderLine(line: OutputLine, row: number) {
  const spans = line.map(({ text, styles }, column) =>
    styles.length === 0 ? (
      text
    ) : (
      // biome-ignore lint/suspicious/noArrayIndexKey: a span has no state, and nothing else tells it from others.
      <span key={`${row} ${column}`} className={styles.join(' ')}>
        {text}
      </span>
    ),
  );
  return [...spans, '\n'];
}
