import { Box, Text } from 'ink';
import { useSyncExternalStore } from 'react';
import type { Totals } from '../../open-sessions/overview.js';
import { describeContextUse } from '../../views/chat/live.js';
import { describeCost } from '../../views/describe.js';
import { percent } from '../../views/layout.js';
import { oneLine } from '../../views/text.js';
import type { InputStore } from '../input/input.js';
import { OptionList, Prompt } from '../input/prompt.js';
import { Progress } from '../output/progress.js';
import type { Paint, ScreenStore } from './screen-state.js';

/** The rows that are set aside for the padding, the activity, a form's title, the status line and a margin. */
const FIXED_ROWS = 6;
/** The prompt and the list of options each get a third of the other rows, and at most this many. */
const MAX_INPUT_ROWS = 6;

interface ScreenProps {
  inputStore: InputStore;
  screenStore: ScreenStore;
  paint: Paint;
}

/** All that lies below the transcript. It always has fewer rows than the terminal, or Ink could not erase it. */
export function Screen({ inputStore, screenStore, paint }: ScreenProps) {
  const input = useStoreContext(inputStore);
  const state = useStoreContext(screenStore);
  const { size, overview } = state;

  const freeRows = size.rows - FIXED_ROWS;
  const inputRows = Math.max(1, Math.min(MAX_INPUT_ROWS, Math.floor(freeRows / 3)));
  const progressRows = Math.max(1, freeRows - 2 * inputRows);

  return (
    <Box flexDirection="column" paddingTop={1} width={size.columns - 1}>
      <Progress state={state} maxRows={progressRows} paint={paint} />
      {input.form && (
        <Text bold wrap="truncate">
          {oneLine(input.form.title)}
        </Text>
      )}
      <Prompt input={input} columns={size.columns} maxRows={inputRows} />
      <OptionList input={input} maxRows={inputRows} />
      {overview && (
        <Text dimColor wrap="truncate">
          {statusLine(overview)}
        </Text>
      )}
    </Box>
  );
}

interface Store<T> {
  subscribe(listener: () => void): { unsubscribe(): void };
  getSnapshot(): { context: T };
}

function useStoreContext<T>(store: Store<T>): T {
  return useSyncExternalStore(
    (listener) => store.subscribe(listener).unsubscribe,
    () => store.getSnapshot().context,
  );
}

/** The numbers come first, so that a narrow terminal keeps them. */
function statusLine(overview: Totals): string {
  const { settings, cacheHitRate, totalUsd } = overview;
  const parts = [
    `context ${describeContextUse(overview)}`,
    `cache ${cacheHitRate === null ? '–' : percent(cacheHitRate)}`,
    describeCost(totalUsd),
    describeMode(settings),
    settings?.model,
  ];
  return oneLine(parts.filter(Boolean).join(' · '));
}

function describeMode(settings: Totals['settings']): string | undefined {
  if (settings?.plan) return 'plan mode';
  return settings?.sandbox === 'off' ? 'no sandbox' : settings?.sandbox;
}
