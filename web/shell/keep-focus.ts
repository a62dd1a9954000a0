// A browser drops the focus when the control that has it is removed or disabled, as many are once they are used.
// Someone at the keyboard would then have to start again from the top of the page.

/** The control that the user was last on. */
interface Place {
  control: HTMLElement;
  /** From the nearest outwards. They are noted early, since a removed control has none. */
  ancestors: HTMLElement[];
  /** The ancestor that holds the focus while the control is away. */
  standIn?: HTMLElement;
}

/** Keeps the focus where it was: on the same control if that comes back, and meanwhile on what was around it. */
export function keepFocus(root: HTMLElement): () => void {
  let place: Place | undefined;
  const listening = new AbortController();
  const { signal } = listening;

  function onFocus({ target }: FocusEvent): void {
    if (target instanceof HTMLElement && target !== place?.standIn) {
      place = { control: target, ancestors: ancestorsOf(target) };
    }
  }

  function forget(): void {
    place = undefined;
  }

  root.addEventListener('focusin', onFocus, { signal });
  root.addEventListener('pointerdown', forget, { signal });
  const observer = new MutationObserver(() => place && restore(place));
  observer.observe(root, { subtree: true, childList: true, attributeFilter: ['disabled'] });

  return () => {
    listening.abort();
    observer.disconnect();
  };
}

function restore(place: Place): void {
  const { control, ancestors, standIn } = place;
  const isGone = !control.isConnected || control.matches(':disabled');
  const isHeldElsewhere = ![document.body, control, standIn].includes(document.activeElement as HTMLElement);
  if (isHeldElsewhere || (!isGone && !standIn)) return;

  const around = ancestors.find((ancestor) => ancestor.isConnected);
  const successor = isGone ? around && findTwin(control, around) : control;
  if (successor) {
    successor.focus({ preventScroll: true });
  } else if (around && around !== document.activeElement) {
    place.standIn = around;
    focusForNow(around);
  }
}

/** Finds a link or a field that has been made anew. A button is not looked for, as the next of its name may do harm. */
function findTwin(control: HTMLElement, around: HTMLElement): HTMLElement | undefined {
  if (control.matches('button')) return undefined;
  const candidates = [...around.querySelectorAll<HTMLElement>(control.tagName)];
  return candidates.find(
    (candidate) => candidate !== control && nameOf(candidate) === nameOf(control) && nameOf(control),
  );
}

const nameOf = (element: HTMLElement) => element.ariaLabel ?? element.textContent;

function focusForNow(element: HTMLElement): void {
  if (!element.hasAttribute('tabindex')) {
    element.tabIndex = -1;
    element.addEventListener('blur', () => element.removeAttribute('tabindex'), { once: true });
  }
  element.focus({ preventScroll: true });
}

function ancestorsOf({ parentElement }: HTMLElement): HTMLElement[] {
  return parentElement ? [parentElement, ...ancestorsOf(parentElement)] : [];
}
