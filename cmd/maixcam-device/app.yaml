id: clawgate
name: Clawgate
version: 1.0.0
author: Clawgate
desc: Tells a Clawgate gateway what the camera sees, and shows the replies
files:
  - app.yaml
  - debounce.py
  - link.py
  - main.py
  - screen.py
  - settings.py
