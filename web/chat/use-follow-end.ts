import { useLayoutEffect, useRef, useState } from 'react';

/** A scroll position within this many pixels of the end counts as the end. */
const END_TOLERANCE = 40;
/** A click on one of these opens something that the user wants to read where it is. */
const EXPANDERS = '.head, summary, .more';

/** Whether the end is followed, and if not, what the user has done to stop that. */
type Following = 'following' | 'opened' | 'scrolled';

const distanceToEnd = (box: Element) => box.scrollHeight - box.scrollTop - box.clientHeight;

/**
 * Keeps the end of a scrolling box in view as it grows, until the user scrolls up or opens something.
 * `firstSeq` changes when earlier messages arrive. A new `question` comes into view unless the user has scrolled away.
 */
export function useFollowEnd(firstSeq: number | undefined, question: string | undefined) {
  const ref = useRef<HTMLDivElement>(null);
  const [isFollowing, setFollowing] = useState(true);
  const [follower] = useState(() => new EndFollower(setFollowing));

  useLayoutEffect(() => (ref.current ? follower.watch(ref.current) : undefined), [follower]);
  useLayoutEffect(() => (firstSeq ? follower.restorePlace() : undefined), [follower, firstSeq]);
  useLayoutEffect(() => (question ? follower.showQuestion() : undefined), [follower, question]);

  return { ref, isFollowing, jumpToEnd: () => follower.jumpToEnd(), keepPlace: () => follower.keepPlace() };
}

class EndFollower {
  readonly #onChange: (isAtEnd: boolean) => void;
  #box: HTMLElement | undefined;
  #state: Following = 'following';
  #previousTop = 0;
  /** An item that must stay where it is on the screen when earlier ones arrive. */
  #place: { item: Element; top: number } | undefined;

  constructor(onChange: (isAtEnd: boolean) => void) {
    this.#onChange = onChange;
  }

  /** Gives the function that ends the watch. */
  watch(box: HTMLElement): () => void {
    this.#box = box;
    box.onscroll = () => this.#onScroll(box);
    box.onclick = ({ target }) => {
      const opens = target instanceof Element && target.closest(EXPANDERS);
      if (opens && this.#state === 'following') this.#state = 'opened';
    };

    const observer = new ResizeObserver(() => this.#update());
    for (const element of [box, ...box.children]) observer.observe(element);
    this.#update();
    return () => observer.disconnect();
  }

  jumpToEnd(): void {
    this.#state = 'following';
    this.#update();
  }

  showQuestion(): void {
    if (this.#state === 'opened') this.jumpToEnd();
  }

  keepPlace(): void {
    const item = this.#box?.querySelector('[role=log] > .more + *');
    this.#place = item ? { item, top: item.getBoundingClientRect().top } : undefined;
    this.#state = 'scrolled';
  }

  restorePlace(): void {
    if (!this.#place) return;
    const { item, top } = this.#place;
    this.#box?.scrollBy(0, item.getBoundingClientRect().top - top);
    this.#place = undefined;
  }

  #onScroll(box: HTMLElement): void {
    // Content that grows leaves the end behind too, but it does not scroll up.
    if (distanceToEnd(box) < END_TOLERANCE) this.#state = 'following';
    else if (box.scrollTop < this.#previousTop) this.#state = 'scrolled';
    this.#previousTop = box.scrollTop;
    this.#onChange(this.#state === 'following');
  }

  #update(): void {
    const box = this.#box;
    if (!box) return;
    if (this.#state === 'following') box.scrollTo({ top: box.scrollHeight });
    this.#onChange(distanceToEnd(box) < END_TOLERANCE);
  }
}
