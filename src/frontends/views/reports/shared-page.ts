/** What the page of `context --html` tells its reader. The command and the page itself both say this. */
export const REVEALED =
  'It shows session ids and titles (often the start of the first prompt), project folders, file paths, the names of ' +
  'models, their servers, tools, MCP servers and parts of the prompt, and times, token counts and costs. ' +
  'It holds no other text of a prompt, a reply, a result or a file.';
