chrome.devtools.panels.create('Reynard', '/icon/32.png', '/panel.html');
