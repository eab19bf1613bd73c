package workspace

import _ "github.com/farhand-dev/farhand/internal/winetest"
