// A browser restores only the window's scroll position. Here it is panes that scroll, and their content comes late.

/** The panes whose positions are kept. No page has two that one selector finds. */
const PANES = ['.page', '.usage', '.timeline', '.detail > .scroll', '.chat .scroll'];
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

  function save({ target }: Event): void {
    const address = currentAddress();
    if (!(target instanceof HTMLElement) || wanted?.address === address) return;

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

  root.addEventListener('scroll', save, options);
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
  if (pane.closest('.chat') && isAtEnd(pane)) positions.delete(selector);
  else positions.set(selector, pane.scrollTop);
  return positions;
}

const isAtEnd = ({ scrollTop, scrollHeight, clientHeight }: HTMLElement) =>
  scrollTop + clientHeight >= scrollHeight - 1;
