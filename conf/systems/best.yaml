extends: []
