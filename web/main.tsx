import { createRoot } from 'react-dom/client';
import { notifyOfSessions } from './chat/notifications.js';
import { applyTheme } from './settings/theme.js';
import { Shell } from './shell/shell.js';
import './styles/base.css';
import './styles/shell.css';
import './styles/overlays.css';
import './styles/chat.css';
import './styles/trajectory.css';
import './styles/reports.css';
import './styles/usage.css';
import './styles/servers.css';
import './styles/files.css';
import './styles/experiments.css';

applyTheme();
const root = document.getElementById('root');
if (root) createRoot(root).render(<Shell />);
void notifyOfSessions();
