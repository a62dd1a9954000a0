import { Box, Text } from 'ink';
import { memo, useEffect, useState } from 'react';
import { answerChoices } from '../../views/chat/answers.js';
import type { PendingQuestion } from '../../views/chat/live.js';
import { awaitsPlanApproval, type Paint, type ScreenState } from '../screen/screen-state.js';
import { inFlightRows, workRows } from './progress-rows.js';

const SPINNER_FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const SPINNER_FRAME_MS = 120;

interface ProgressProps {
  state: ScreenState;
  maxRows: number;
  paint: Paint;
}

/** Shows the work in flight, or how to answer the question that holds it up. A key press does not lay it out again. */
export const Progress = memo(function Progress({ state, maxRows, paint }: ProgressProps) {
  const { question, activity } = state;
  if (question) return <AnswerHint question={question} />;
  if (state.isOpening) return <ActivityLine label="Opening the session" hint="you can type already" />;

  // The list of work leaves a third of the rows to what streams.
  const work = workRows(state, Math.floor((maxRows * 2) / 3), paint);
  return (
    <Box flexDirection="column">
      <Rows rows={inFlightRows(state, maxRows - work.length, paint)} />
      {activity && (
        <ActivityLine label={activity.label} hint="Esc stops · type to steer" startedAt={state.turnStartedAt} />
      )}
      {awaitsPlanApproval(state) && (
        <Text color="yellow" wrap="truncate">
          Ctrl-Y approves the plan and goes on. Or type what to change.
        </Text>
      )}
      <Rows rows={work} />
    </Box>
  );
});

function AnswerHint({ question: { kind, answers } }: { question: PendingQuestion }) {
  if (kind === 'question') {
    return (
      <Text color="yellow" wrap="truncate">
        Type your answer, or a number.
      </Text>
    );
  }

  const hints = answerChoices(answers).map(({ key, hint }) => `[${key}] ${hint}`);
  return <Text color="yellow">Allow? {hints.join(', ')}, and Enter. After n you can say why.</Text>;
}

function Rows({ rows }: { rows: string[] }) {
  return (
    <Box paddingLeft={2} flexDirection="column">
      {rows.map((row, position) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row is a place on the screen, and holds no state.
        <Text key={position} wrap="truncate">
          {row || ' '}
        </Text>
      ))}
    </Box>
  );
}

function ActivityLine({ label, hint, startedAt }: { label: string; hint: string; startedAt?: number }) {
  const frame = useFrameCount();
  const notes = [startedAt && describeElapsed(Date.now() - startedAt), hint];
  return (
    <Text wrap="truncate">
      <Text color="cyan">{SPINNER_FRAMES[frame % SPINNER_FRAMES.length]}</Text> {label}{' '}
      <Text dimColor>· {notes.filter(Boolean).join(' · ')}</Text>
    </Text>
  );
}

function describeElapsed(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

function useFrameCount(): number {
  const [frame, setFrame] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setFrame((previous) => previous + 1), SPINNER_FRAME_MS);
    return () => clearInterval(timer);
  }, []);
  return frame;
}
