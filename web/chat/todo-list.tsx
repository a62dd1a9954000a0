import { TODO_MARKS, type TodoItem } from '../../src/frontends/views/chat/work.js';
import { escapeControls } from '../../src/frontends/views/text.js';

/** Shows the model's todo list as a checklist. */
export function TodoList({ todo }: { todo: TodoItem[] }) {
  if (todo.length === 0) return null;
  return (
    <ul className="todo">
      {todo.map(({ text, status }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: items may repeat, and they have no state.
        <li key={index} className={status}>
          <span role="img" aria-label={status}>
            {TODO_MARKS[status]}
          </span>
          {escapeControls(text)}
        </li>
      ))}
    </ul>
  );
}
