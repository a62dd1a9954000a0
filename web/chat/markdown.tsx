import { isValidElement, memo } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { escapeControls } from '../../src/frontends/views/text.js';
import { ErrorBoundary } from '../components/feedback.js';
import { PlainText } from '../components/text.js';
import { CodeBlock } from './code.js';

/** Parsing takes more than linear time on some texts, so a longer one is shown as it is. So is a deeply nested one. */
const MAX_PARSED_LENGTH = 50_000;
const DEEP_NESTING = /(?:[>*+-] *){200}|\[{200}/;
const PLAIN_LINES = 200;

const EXTERNAL_ADDRESS = /^(https?:\/\/|mailto:)/i;

/** Only a full web or mail address becomes a link, so that a model can link neither to a script nor to the API. */
const SafeLink: Components['a'] = ({ href = '', children }) => {
  if (!EXTERNAL_ADDRESS.test(href)) return <span title={href}>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
};

/** An image is never loaded, because its server would learn whatever the model wrote into the address. */
const ImagePlaceholder: Components['img'] = ({ alt, src }) => <code>[image: {alt || src}]</code>;

/** The library gives a block as a `code` element, whose class names the language. */
const FencedCode: Components['pre'] = ({ children }) => {
  if (!isValidElement<{ className?: string; children?: string }>(children)) return <pre>{children}</pre>;
  const { className, children: code = '' } = children.props;
  return <CodeBlock code={code.replace(/\n$/, '')} language={className?.replace('language-', '')} />;
};

const COMPONENTS: Components = { a: SafeLink, img: ImagePlaceholder, pre: FencedCode };

/** Renders a model's Markdown. HTML in it stays text, which is the library's default. */
export const Markdown = memo(({ text }: { text: string }) => {
  const plain = <PlainText text={text} lines={PLAIN_LINES} />;
  if (text.length > MAX_PARSED_LENGTH || DEEP_NESTING.test(text)) return plain;

  return (
    <ErrorBoundary fallback={plain}>
      <div className="markdown">
        <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
          {escapeControls(text)}
        </ReactMarkdown>
      </div>
    </ErrorBoundary>
  );
});
