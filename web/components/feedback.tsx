import { Component, type ReactNode } from 'react';
import { messageOf } from '../../src/events/errors.js';
import { withPageAdvice } from '../chat/advice.js';
import type { Resource } from '../data/use-resource.js';

/** Shows an error, if there is one. */
export function ErrorMessage({ text }: { text?: string }) {
  if (!text) return null;
  return (
    <p className="problem" role="alert">
      {withPageAdvice(text)}
    </p>
  );
}

/** Says why there is nothing to show. */
export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

/** Stands in for what is still being loaded. */
export function Loading() {
  return <p className="loading">Loading…</p>;
}

/** Shows a resource once it has a value. Until then it shows that the resource is loading, or why it failed. */
export function Loaded<T>({ from, children }: { from: Resource<T>; children(value: T): ReactNode }) {
  if (from.value !== undefined) return children(from.value);
  if (!from.error) return <Loading />;
  return (
    <div className="empty" role="alert">
      <h2>That could not be loaded</h2>
      <p>{withPageAdvice(from.error)}</p>
      <button type="button" onClick={from.reload}>
        Try again
      </button>
    </div>
  );
}

/** Keeps a part that cannot be rendered from taking the whole page with it. */
export class ErrorBoundary extends Component<{ children: ReactNode; fallback?: ReactNode }, { error?: string }> {
  override state: { error?: string } = {};

  static getDerivedStateFromError = (error: unknown) => ({ error: messageOf(error) });

  override render() {
    if (this.state.error === undefined) return this.props.children;
    return this.props.fallback ?? <Empty title="This cannot be shown">{this.state.error}</Empty>;
  }
}

/** Shows the status of a session or a call as a coloured dot. */
export function StatusDot({ status }: { status: string }) {
  return <span className={`dot ${status}`} role="img" aria-label={status} title={status} />;
}
