/** The command in a line such as `!git status`. A line that begins with a Markdown image, `![`, is a message. */
export function shellCommandIn(line: string): string | undefined {
  if (!line.startsWith('!') || line.startsWith('![')) return undefined;
  return line.slice(1).trim() || undefined;
}
