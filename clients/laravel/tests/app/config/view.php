<?php

declare(strict_types=1);

return ['paths' => [], 'compiled' => base_path('bootstrap/cache')];
