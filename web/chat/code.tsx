import { memo, useEffect, useState } from 'react';
import { type CodeSpan, highlightCode } from '../../src/frontends/views/highlight.js';

const COPIED_MS = 1500;

/** Renders one line of highlighted code. */
export function CodeLine({ spans = [] }: { spans?: CodeSpan[] }) {
  return spans.map(({ text, style }, index) =>
    style ? (
      // biome-ignore lint/suspicious/noArrayIndexKey: a span has no state, and nothing else tells it from others.
      <i key={index} className={`code-${style}`}>
        {text}
      </i>
    ) : (
      text
    ),
  );
}

/** Shows a block of code in colour, with a button that copies it. */
export const CodeBlock = memo(({ code, language }: { code: string; language?: string }) => (
  <div className="code-block">
    <div className="caption">
      <small>{language}</small>
      <CopyButton text={code} />
    </div>
    <pre>
      <code>
        {highlightCode(code, language).map((spans, row) => [
          row > 0 && '\n',
          // biome-ignore lint/suspicious/noArrayIndexKey: lines may repeat, and they never move.
          <CodeLine key={row} spans={spans} />,
        ])}
      </code>
    </pre>
  </div>
));

function CopyButton({ text }: { text: string }) {
  const [outcome, setOutcome] = useState<string>();
  useEffect(() => {
    if (!outcome) return undefined;
    const timer = setTimeout(() => setOutcome(undefined), COPIED_MS);
    return () => clearTimeout(timer);
  }, [outcome]);

  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => setOutcome('Copied'),
      () => setOutcome('The browser forbids copying'),
    );

  return (
    <button type="button" aria-live="polite" onClick={copy}>
      {outcome ?? 'Copy'}
    </button>
  );
}
