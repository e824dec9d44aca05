<?php

declare(strict_types=1);

use App\Post;
use Illuminate\Routing\Middleware\SubstituteBindings;
use Illuminate\Support\Facades\Route;

Route::get('/id', fn () => ['id' => snowflake()]);
Route::post('/posts', fn () => Post::create(['title' => 'new']));
Route::get('/posts/{post}', fn (Post $post) => $post)->middleware(SubstituteBindings::class);
