import { useEffect } from 'react';
import { type Resource, useResource } from '../data/use-resource.js';

const BUSY_MS = 500;
/** Another process may start an experiment, or go on with one, at any time. */
const IDLE_MS = 5000;

/** Keeps loading a path: often while `isBusy` says so of its value, and else seldom. A hidden tab loads nothing. */
export function usePolled<T>(path: string, isBusy: (value: T) => boolean): Resource<T> {
  const resource = useResource<T>(path);
  const pause = resource.value !== undefined && isBusy(resource.value) ? BUSY_MS : IDLE_MS;

  // biome-ignore lint/correctness/useExhaustiveDependencies: `reload` is new at each render, and changes only with the path.
  useEffect(() => {
    const timer = setInterval(() => document.hidden || resource.reload(), pause);
    return () => clearInterval(timer);
  }, [path, pause]);
  return resource;
}
