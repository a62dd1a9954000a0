/** Loads the runtime's modules when they are needed. Most commands only read the store, and start sooner without them. */
export const loadRuntime = (): Promise<typeof import('./runtime.js')> => import('./runtime.js');
