import { counted } from '../../../../events/texts.js';
import type { Models } from '../../../../runtime/methods/models.js';
import { modelLines } from '../../../views/reports/models.js';
import { oneLine } from '../../../views/text.js';
import { JSON_FLAG, type JsonFlag } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { printJson, report, show } from '../../output/terminal.js';
import { withRuntime } from '../../with-runtime.js';

interface ModelsFlags extends JsonFlag {
  update?: boolean;
  baseUrl?: string;
}

export const modelsCommand: CommandDefinition = {
  name: 'models',
  description: 'list the models that your providers offer, with their windows and prices',
  declare: (command) =>
    command
      .argument('[provider]', 'such as openrouter (default: each one that is set up)')
      .option('--base-url <url>', "that provider's address, if it is not the usual one")
      .option('--update', 'first fetch the public catalogue of windows and prices, and keep it')
      .option(...JSON_FLAG),
  action: showModels,
};

function showModels(provider: string | undefined, { json, update, baseUrl }: ModelsFlags): Promise<number> {
  return withRuntime({}, async (runtime) => {
    const models = await runtime.models(provider, { update, baseUrl });
    if (json) printJson(models);
    else showForPeople(models);

    const hasAnswer = models.providers.some(({ error }) => !error);
    return hasAnswer || models.catalogue ? 0 : 1;
  });
}

function showForPeople({ providers, catalogue }: Models): void {
  if (catalogue)
    report(`Fetched the windows and prices of ${counted(catalogue.models, 'model')} from ${catalogue.url}.`);
  show(modelLines(providers));

  for (const { provider, models, error } of providers) {
    if (error) report(oneLine(`Warning: ${provider}: ${error}`));
    else if (models.length === 0) report(`${provider} lists no models.`);
  }
  if (providers.length === 0) report('No provider has a key, and no local server answers. See "verbatim doctor".');
}
