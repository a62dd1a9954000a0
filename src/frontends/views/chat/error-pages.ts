const START_OF_PAGE = /<(!doctype html|html)\b/i;
const TITLE = /<(?:title|h1)\b[^<>]{0,200}>([^<]{1,200})</i;

/** A gateway answers with a web page. This puts the page's title in place of its source in an error's message. */
export function withoutPageSource(message: string): string {
  const start = message.search(START_OF_PAGE);
  if (start < 0) return message;

  const title = message.slice(start).match(TITLE)?.[1]?.replace(/\s+/g, ' ').trim();
  return `${message.slice(0, start)}a web page${title ? ` titled "${title}"` : ''}.`;
}
