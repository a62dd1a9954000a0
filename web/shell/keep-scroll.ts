// A browser restores only the window's scroll position. Here it is panes that scroll, and their content comes late.

const CHAT_PANE = '.chat .scroll';
/** The panes whose positions are kept. No page has two that one selector finds. */
const PANES = ['.page', '.usage', '.timeline', '.detail > .scroll', CHAT_PANE];
const MAX_ADDRESSES = 200;
/** Once the user does one of these, the page is theirs again. */
const USER_EVENTS = ['wheel', 'touchstart', 'pointerdown', 'keydown'];

/** How far each pane is scrolled, by its selector. */
type Positions = Map<string, number>;

const currentAddress = () => location.pathname + location.search;

/** Puts the panes back where they were when the user goes Back or Forward to a page. */
export function keepScroll(root: HTMLElement): () => void {
  const saved = new Map<string, Positions>();
  let wanted: { address: string; positions: Positions } | undefined;
  const listening = new AbortController();
  const options = { signal: listening.signal, capture: true, passive: true };

  function onScroll({ target }: Event): void {
    const address = currentAddress();
    if (!(target instanceof HTMLElement)) return;
    if (wanted?.address === address) {
      // A chat jumps to its end when it opens, and stays there until it has seen itself scrolled up from there.
      if (isFollowingChat(target)) requestAnimationFrame(restore);
      return;
    }

    saved.set(address, withPane(saved.get(address), target));
    if (saved.size > MAX_ADDRESSES) saved.delete(saved.keys().next().value ?? '');
  }

  function restore(): void {
    if (wanted?.address !== currentAddress()) return;
    for (const [selector, top] of wanted.positions) root.querySelector(selector)?.scrollTo({ top });
  }

  function onHistoryMove(): void {
    wanted = { address: currentAddress(), positions: saved.get(currentAddress()) ?? new Map() };
    requestAnimationFrame(restore);
  }

  function giveUp(): void {
    wanted = undefined;
  }

  root.addEventListener('scroll', onScroll, options);
  addEventListener('popstate', onHistoryMove, options);
  for (const type of USER_EVENTS) addEventListener(type, giveUp, options);
  // The frame's wait lets a page do its own first scrolling, which this then overrules.
  const observer = new MutationObserver(() => wanted && requestAnimationFrame(restore));
  observer.observe(root, { subtree: true, childList: true });

  return () => {
    listening.abort();
    observer.disconnect();
  };
}

function withPane(earlier: Positions | undefined, pane: HTMLElement): Positions {
  const positions: Positions = new Map(earlier);
  const selector = PANES.find((candidate) => pane.matches(candidate));
  if (!selector) return positions;

  // A chat at its very end is following the conversation, and should go on doing so.
  if (isFollowingChat(pane)) positions.delete(selector);
  else positions.set(selector, pane.scrollTop);
  return positions;
}

const isFollowingChat = (pane: HTMLElement) =>
  pane.matches(CHAT_PANE) && pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 1;
