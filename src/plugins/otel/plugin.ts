import * as z from 'zod';
import { baseUrl } from '../../events/settings.js';
import { definePlugin } from '../../kernel/plugin.js';
import type { Environment } from '../../platform/files/home.js';
import { observers } from '../../seams/observer.js';
import { readDestination } from './destination.js';
import { SpanExporter } from './exporter.js';
import { SpanReader } from './span-reader.js';

const FLUSH_INTERVAL_MS = 2000;

/** Sends the turns, requests and tool calls of a tree to an OpenTelemetry receiver, as spans. */
export const telemetry = (env: Environment) =>
  definePlugin({
    id: 'otel',
    config: z.strictObject({ endpoint: baseUrl.optional(), content: z.boolean().default(false) }),
    setup({ add, onDispose, config }) {
      if (env.OTEL_SDK_DISABLED?.toLowerCase() === 'true') return;

      const reader = new SpanReader(config.content);
      const exporter = new SpanExporter(readDestination(env, config.endpoint));
      const timer = setInterval(() => exporter.flush(), FLUSH_INTERVAL_MS).unref();
      onDispose(() => {
        clearInterval(timer);
        return exporter.flush();
      });

      // What an observer throws is shown to the user as a warning.
      function warnOfLoss(): void {
        const failure = exporter.takeFailure();
        if (failure) throw new Error(failure);
      }

      add(observers, {
        name: 'otel',
        observe(event, facts) {
          const span = reader.visit(event, facts);
          if (span) exporter.add(span);
          warnOfLoss();
        },
        async settle() {
          await exporter.flush();
          warnOfLoss();
        },
      });
    },
  });
