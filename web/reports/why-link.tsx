import { useSyncExternalStore } from 'react';
import { Link } from 'wouter';
import { query } from '../data/api.js';

/** The text goes into an address, which must stay within what a server accepts in any script. */
const MAX_SEARCH_LENGTH = 1000;
/** A terminal's colour, as a page shows it. A search passes over the real ones. */
const SHOWN_COLOUR = /\\u001b\[[\d;]*[mK]/g;

/** Links to the search for the text that the user has selected, or else for `text`. With neither there is no link. */
export function WhyLink({ href, text = '' }: { href: string; text?: string }) {
  const selected = useSyncExternalStore(onSelectionChange, selectedText);
  // To a search all white space is the same, and its field has only one line.
  const wanted = (selected || text).replace(/\s+/g, ' ').trim().slice(0, MAX_SEARCH_LENGTH);
  if (!wanted) return null;

  return (
    <Link href={`${href}/search${query({ text: wanted.replace(/\p{Cs}$/u, '') })}`}>
      What led to {selected ? 'the selection' : 'this'}?
    </Link>
  );
}

function onSelectionChange(listener: () => void): () => void {
  document.addEventListener('selectionchange', listener);
  return () => document.removeEventListener('selectionchange', listener);
}

/** The selected part of the first logged text that the selection touches. The page's own words are in no log. */
function selectedText(): string {
  const selection = getSelection();
  if (!selection || selection.isCollapsed) return '';

  const range = selection.getRangeAt(0).cloneRange();
  const block = [...document.querySelectorAll('.piece > pre:not(.diff)')].find((pre) => range.intersectsNode(pre));
  if (!block) return '';
  if (!block.contains(range.startContainer)) range.setStart(block, 0);
  if (!block.contains(range.endContainer)) range.setEnd(block, block.childNodes.length);
  return range.toString().replace(SHOWN_COLOUR, '').trim();
}
